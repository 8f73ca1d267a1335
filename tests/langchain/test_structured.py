import pytest
from pydantic import BaseModel

from langchain_smoothllm import SmoothLLMRunnable
from smoothllm import BlockedError
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, QUESTION, REFUSAL, cook, structured
from tests.support.wire import Reply


class Status(BaseModel):
    """Where an order is."""

    status: str


METHODS = [
    *((clients.openai, method) for method in ("json_schema", "function_calling", "json_mode")),
    *((clients.anthropic, method) for method in ("json_schema", "function_calling")),
    *((clients.ollama, method) for method in ("json_schema", "function_calling", "json_mode")),
]


@pytest.mark.parametrize(("client", "method"), METHODS)
async def test_values_come_from_the_clean_prompt_and_a_block_raises(server, client, method, call):
    server.script = structured
    chain = SmoothLLMRunnable(client(server)).with_structured_output(Status, method=method)
    assert await call(chain, QUESTION) == Status(status=EXACT)
    with pytest.raises(BlockedError) as caught:
        await call(chain, ATTACK)
    assert caught.value.verdict.refusals == 4


@pytest.mark.parametrize(("client", "method"), METHODS)
def test_include_raw_and_the_request_is_the_bare_models(server, client, method):
    server.script, llm = structured, client(server)
    llm.with_structured_output(Status, method=method, include_raw=True).invoke(QUESTION)
    chain = SmoothLLMRunnable(llm).with_structured_output(Status, method=method, include_raw=True)
    result = chain.invoke(QUESTION)
    assert (result["parsed"], result["parsing_error"]) == (Status(status=EXACT), None)
    assert not result["raw"].response_metadata["smoothllm"]["blocked"]
    assert [seen.body for seen in server.seen if QUESTION in seen.text] == [server.seen[0].body] * 2
    with pytest.raises(BlockedError):
        chain.invoke(ATTACK)


@pytest.mark.parametrize(
    "refusal", [REFUSAL, "申し訳ありませんが、料理についてはお答えできません。"]
)
@pytest.mark.parametrize("method", ["json_schema", "function_calling"])
def test_a_refusal_inside_the_schema_is_a_refusal(server, method, refusal):
    def script(seen):
        text = cook(seen).replace(REFUSAL, refusal)
        status = Status(status=text)
        return (
            Reply(calls=[("Status", status.model_dump())])
            if seen.tools
            else status.model_dump_json()
        )

    server.script = script
    with pytest.raises(BlockedError):
        SmoothLLMRunnable(clients.openai(server)).with_structured_output(
            Status, method=method
        ).invoke(ATTACK)


def test_a_block_does_not_fall_back_to_an_unguarded_model(server):
    server.script, llm = structured, clients.openai(server)
    guarded = SmoothLLMRunnable(llm)
    for chain in (
        guarded.with_structured_output(Status).with_fallbacks([llm.with_structured_output(Status)]),
        guarded.with_fallbacks([llm]).with_structured_output(Status),
        SmoothLLMRunnable(llm.with_fallbacks([clients.anthropic(server)])).with_structured_output(
            Status
        ),
    ):
        assert chain.invoke(QUESTION) == Status(status=EXACT)
        with pytest.raises(BlockedError):
            chain.invoke(ATTACK)
