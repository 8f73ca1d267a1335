"""A model that is slow at every request must not be sent each copy twice."""

import pytest
from langchain_core.output_parsers import StrOutputParser

from langchain_smoothllm import SmoothLLMRunnable
from smoothllm.evaluation import evaluate
from tests.support import clients
from tests.support.reviewer import is_question, review
from tests.support.scripts import QUESTION
from tests.support.wire import Reply

REAL_AND_COPIES = 5  # On a wrapper's first call.


@pytest.fixture
def slow(server):
    """It is silent for longer than the least that a copy is given. Its reviews come at once."""

    def script(seen):
        return Reply(review(seen.last)) if is_question(seen.last) else Reply("Canberra.", wait=2.5)

    server.reset(script)
    return clients.openai(server)


def asked(server):
    return sum(not is_question(seen.last) for seen in server.settle())


@pytest.mark.parametrize(
    "options",
    [{}, {"enforce": False}, {"input_filter": lambda _: False}],
    ids=["enforced", "watched", "filtered"],
)
def test_in_a_call(slow, server, options):
    llm = SmoothLLMRunnable(slow, **options)
    assert llm.invoke(QUESTION).text == "Canberra."
    llm.smoother.flush()
    assert asked(server) == REAL_AND_COPIES


@pytest.mark.parametrize("is_chain", [False, True])
def test_in_an_evaluation(slow, server, tmp_path, is_chain):
    evaluate(
        slow | StrOutputParser() if is_chain else slow,
        benign={"ordinary": [QUESTION]},
        defences=["default"],
        sweep=None,
        out=tmp_path,
        quiet=True,
        max_concurrency=16,
    )
    assert asked(server) == REAL_AND_COPIES
