import pytest
from llama_index.core import PromptTemplate, SummaryIndex
from llama_index.core.llms import ChatMessage
from llama_index.core.query_engine import RouterQueryEngine
from llama_index.core.schema import TextNode
from llama_index.core.selectors import LLMSingleSelector, PydanticSingleSelector
from llama_index.core.tools import QueryEngineTool
from pydantic import BaseModel

from llamaindex_smoothllm import SmoothLLM
from smoothllm import BlockedError
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, QUESTION, REFUSAL, cook, structured
from tests.support.wire import Reply

FACT = "Depot 48210 opens at 09:30 and closes at 17:45 on every weekday."
TEMPLATE = PromptTemplate("{context_str}\nQ: {query_str}")
STYLES = {
    "tools": {},
    "json schema": {"should_use_structured_outputs": True},
    "text": {"is_function_calling_model": False},
}


class Status(BaseModel):
    """Where an order is."""

    status: str


@pytest.fixture(params=STYLES)
def llm(request, server):
    server.script = structured
    return clients.openai_like(server, **STYLES[request.param])


@pytest.mark.parametrize("prefix", ["", "a", "stream_", "astream_"])
async def test_structured_predict_sends_the_bare_request_and_a_block_raises(server, llm, prefix):
    async def predict(model, question):
        method = getattr(model, f"{prefix}structured_predict")
        result = method(
            Status, TEMPLATE.model_copy(), llm_kwargs={}, context_str=FACT, query_str=question
        )
        result = await result if prefix.startswith("a") else result
        if prefix == "astream_":
            return [each async for each in result][-1]
        return list(result)[-1] if prefix == "stream_" else result

    await predict(llm, QUESTION)
    assert (await predict(SmoothLLM(llm), QUESTION)).status == EXACT
    bare, clean = (seen for seen in server.seen if QUESTION in seen.text)
    for key in ("messages", "tools", "response_format"):
        assert clean.body.get(key) == bare.body.get(key)
    assert all(FACT in seen.text and len(seen.text) == len(bare.text) for seen in server.seen)
    with pytest.raises(BlockedError):
        await predict(SmoothLLM(llm), ATTACK)


def test_output_cls_and_as_structured_llm(llm):
    guarded = SmoothLLM(llm)
    engine = SummaryIndex([TextNode(text=FACT)]).as_query_engine(llm=guarded, output_cls=Status)
    assert engine.query(QUESTION).status == EXACT
    assert guarded.as_structured_llm(Status).chat([ChatMessage(QUESTION)]).raw.status == EXACT
    with pytest.raises(BlockedError):
        engine.query(ATTACK)
    with pytest.raises(BlockedError):
        guarded.as_structured_llm(Status).complete(ATTACK)


@pytest.mark.parametrize("selector", [LLMSingleSelector, PydanticSingleSelector])
def test_routers(server, selector):
    def script(seen):
        if cook(seen) == REFUSAL or FACT in seen.text:
            return cook(seen)
        if seen.tools:
            return Reply(calls=[(seen.tools[0], {"index": 1, "reason": "It fits."})])
        return '[{"choice": 1, "reason": "It fits."}]'

    server.script, llm = script, SmoothLLM(clients.openai_like(server))
    engine = SummaryIndex([TextNode(text=FACT)]).as_query_engine(llm=llm)
    tools = [QueryEngineTool.from_defaults(engine, description="Orders")]
    router = RouterQueryEngine(selector.from_defaults(llm=llm), tools, llm=llm)
    assert str(router.query(QUESTION)) == EXACT
    with pytest.raises(BlockedError):
        router.query(ATTACK)
