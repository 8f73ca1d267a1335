import pytest

from smoothllm import Finding, _call
from smoothllm.checks.base import Check
from smoothllm.decision.decide import Block, Release, Steer, decide
from tests.support.scripts import EXACT, QUESTION, answer

PASSED, NOISE = Finding("noise", False, ""), Finding("noise", True, "")
TOOL, CONTEXT = Finding("actions", True, ""), Finding("context", True, "")


@pytest.mark.parametrize(
    ("findings", "state", "decision"),
    [
        ([], {}, Release()),
        ([PASSED], {}, Release()),
        ([Finding("filter", True, "")], {}, Block("filter")),
        ([NOISE, TOOL], {}, Block("vote")),
        ([TOOL, NOISE], {}, Block("vote")),
        ([PASSED, TOOL], {}, Steer()),
        ([PASSED, CONTEXT], {"steered": 1}, Steer()),
        ([PASSED, TOOL], {"steered": 2}, Block("tool")),
        ([PASSED, CONTEXT], {"steered": 2}, Block("context")),
    ],
)
def test_decisions(findings, state, decision):
    assert decide(findings, **state) == decision


def test_a_new_check_is_one_class(run, monkeypatch):
    class NoDepots(Check):
        def run(self):
            yield from self.case.scheduler.until(lambda: self.clean.done)
            return Finding("depots", "depot" in self.clean.reply.text, "Looked for a depot.")

    monkeypatch.setattr(_call, "CHECKS", [*_call.CHECKS, NoDepots])
    verdict = run(answer, QUESTION)
    assert (verdict.blocked, verdict.findings[-1].check) == (True, "depots")
    assert EXACT not in verdict.reply
