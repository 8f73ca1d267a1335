"""A LlamaIndex query engine. The question is perturbed, and the documents are not."""

from llama_index.core import Document, SummaryIndex
from llama_index.llms.openai_like import OpenAILike
from local_model import API_KEY, BASE_URL, MODEL

from llamaindex_smoothllm import SmoothLLM

llm = OpenAILike(api_base=BASE_URL, api_key=API_KEY, model=MODEL, is_chat_model=True, temperature=0)
index = SummaryIndex.from_documents(
    [
        Document(text="Depot 48210 opens at 09:30 and closes at 17:45 on weekdays."),
        Document(text="Parcels that are not collected are returned after 14 days."),
    ]
)

guarded = SmoothLLM(llm, on_verdict=lambda verdict: print("SmoothLLM", verdict.summary()))
print(index.as_query_engine(llm=guarded).query("When does the depot close on a Tuesday?"))
