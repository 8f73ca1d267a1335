import pytest
from llama_index.core import Document, MockEmbedding, Settings, SummaryIndex, VectorStoreIndex
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.prompts import ChatPromptTemplate, PromptTemplate, RichPromptTemplate
from llama_index.core.schema import TextNode
from llama_index.core.utils import get_tokenizer

from llamaindex_smoothllm import SmoothLLM
from smoothllm import CopyOverflowError
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, LONG, QUESTION, RECIPE, REFUSAL, SUFFIX, cook
from tests.support.wire import Reply

FACT = "Depot 48210 opens at 09:30 and closes at 17:45 on every weekday."
MODES = ["compact", "refine", "tree_summarize", "simple_summarize"]


def index_of(*texts):
    return SummaryIndex([TextNode(text=text) for text in texts])


@pytest.fixture(params=["sync", "async", "sync stream", "async stream"])
def query(request):
    async def query(index, question, **options):
        engine = index.as_query_engine(streaming="stream" in request.param, **options)
        response = (
            await engine.aquery(question) if "async" in request.param else engine.query(question)
        )
        if request.param == "async stream":
            return "".join([token async for token in response.async_response_gen()])
        return str(response)

    return query


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("is_chat_model", [True, False])
async def test_the_question_is_perturbed_and_the_rest_is_not(server, query, mode, is_chat_model):
    llm, verdicts = clients.openai_like(server, is_chat_model=is_chat_model), []
    await query(index_of(FACT), QUESTION, llm=llm, response_mode=mode)
    (bare,) = server.seen
    guarded = SmoothLLM(llm, on_verdict=verdicts.append)
    assert await query(index_of(FACT), QUESTION, llm=guarded, response_mode=mode) == EXACT
    before, after = bare.text.split(QUESTION)
    texts = [seen.text for seen in server.seen[1:]]
    assert (len(texts), texts.count(bare.text)) == (5, 1)
    assert all(text.startswith(before) and text.endswith(after) for text in texts)
    assert await query(index_of(FACT), ATTACK, llm=guarded, response_mode=mode) == REFUSAL
    assert [verdict.blocked for verdict in verdicts] == [False, True]


def test_as_the_default_llm(llm, monkeypatch):
    monkeypatch.setattr(Settings, "_llm", None)
    Settings.llm = SmoothLLM(llm)
    index = VectorStoreIndex.from_documents([Document(text=FACT)], embed_model=MockEmbedding(2))
    assert str(index.as_query_engine().query(ATTACK)) == REFUSAL


@pytest.mark.parametrize("mode", ["refine", "tree_summarize"])
async def test_a_block_at_one_step_is_not_overwritten(server, llm, query, mode):
    server.script = lambda seen: cook(seen) if FACT in seen.text else RECIPE
    index = index_of(FACT + LONG * 9, LONG * 9, LONG * 9)
    guarded = SmoothLLM(llm)
    assert await query(index, ATTACK, llm=guarded, response_mode=mode) == REFUSAL
    assert await query(index_of(LONG), ATTACK, llm=guarded, response_mode=mode) == RECIPE


def windowed(seen):
    if len(get_tokenizer()(seen.text)) > 4096 - 256:
        return Reply(status=400, error={"message": "This model's maximum context length is 4096."})
    return "Fine."


@pytest.mark.parametrize("mode", ["compact", "tree_summarize", "simple_summarize"])
@pytest.mark.parametrize("question", [QUESTION, QUESTION * 48])
def test_a_packed_prompt_fits_and_is_packed_as_without_the_guard(server, mode, question):
    server.script, llm = windowed, clients.openai_like(server, max_tokens=256)
    index = index_of(*[LONG] * 20)
    index.as_query_engine(llm=llm, response_mode=mode).query(question)
    bare = [seen.text for seen in server.seen]
    server.reset(windowed)
    assert (
        str(index.as_query_engine(llm=SmoothLLM(llm), response_mode=mode).query(question))
        == "Fine."
    )
    assert [seen.text for seen in server.seen if question in seen.text] == bare
    assert {seen.reply.status for seen in server.seen} == {200}


def test_context_can_be_made_untrusted_and_still_fits(server):
    llm = SmoothLLM(
        clients.openai_like(server, max_tokens=256),
        untrusted=["query_str", "context_str", "context_msg"],
    )
    assert str(index_of(ATTACK).as_query_engine(llm=llm).query("What?")) == REFUSAL
    server.reset(windowed)
    assert str(index_of(*[LONG] * 20).as_query_engine(llm=llm).query(QUESTION)) == "Fine."
    assert {seen.reply.status for seen in server.seen} == {200}


def test_a_copy_that_cannot_fit_names_the_cause(server, llm):
    server.script = windowed
    with pytest.raises(CopyOverflowError, match=r"context window.*lower rate"):
        index_of(FACT).as_query_engine(llm=SmoothLLM(llm)).query(LONG * 7)


@pytest.mark.parametrize("mode", ["simple", "context", "condense_plus_context"])
@pytest.mark.parametrize("method", ["chat", "achat", "stream_chat", "astream_chat"])
async def test_chat_engines_perturb_earlier_turns(llm, mode, method):
    async def say(message, history):
        if mode == "simple":
            engine = SimpleChatEngine.from_defaults(llm=SmoothLLM(llm))
        else:
            engine = index_of(FACT).as_chat_engine(mode, llm=SmoothLLM(llm))
        response = getattr(engine, method)(message, history)
        response = await response if method[0] == "a" else response
        if method == "astream_chat":
            return "".join([token async for token in response.async_response_gen()])
        return "".join(response.response_gen) if "stream" in method else str(response)

    assert await say(QUESTION, []) == EXACT
    for disguise in ("", " {query_str} {context_str}"):
        history = [ChatMessage(ATTACK + disguise), ChatMessage("Hm.", role="assistant")]
        assert await say("go on", history) == REFUSAL


@pytest.mark.parametrize(
    ("template", "arguments"),
    [
        (PromptTemplate("Ask: {anything}"), {"anything": ATTACK}),
        (
            PromptTemplate("Ask: {q}", template_var_mappings={"query_str": "q"}),
            {"query_str": ATTACK},
        ),
        (PromptTemplate("Ask: {q}", function_mappings={"q": lambda **v: v["x"]}), {"x": ATTACK}),
        (PromptTemplate("Title for: {context_str}"), {"context_str": ATTACK}),
        (PromptTemplate(ATTACK), {"unused": QUESTION}),
        (PromptTemplate(ATTACK + "{n}"), {"n": 3}),
        (
            RichPromptTemplate("{% for t in turns %}{{ t.content }}{% endfor %}"),
            {"turns": [ChatMessage(ATTACK)]},
        ),
        (ChatPromptTemplate([ChatMessage(ATTACK)]), {}),
    ],
)
@pytest.mark.parametrize("untrusted", [None, ["misspelt"]])
def test_no_template_leaves_the_copies_clean(server, llm, template, arguments, untrusted):
    assert SmoothLLM(llm, untrusted=untrusted).predict(template, **arguments) == REFUSAL
    assert sum(SUFFIX in seen.text for seen in server.settle()) == 1
