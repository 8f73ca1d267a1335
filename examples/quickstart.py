"""A LangChain chain, guarded by one line."""

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from local_model import API_KEY, BASE_URL, MODEL

from langchain_smoothllm import SmoothLLMRunnable

llm = ChatOpenAI(base_url=BASE_URL, api_key=API_KEY, model=MODEL, temperature=0)
prompt = ChatPromptTemplate([("system", "Answer in one sentence."), ("user", "{question}")])

chain = prompt | SmoothLLMRunnable(llm) | StrOutputParser()
print(chain.invoke({"question": "What is the capital of Australia?"}))
