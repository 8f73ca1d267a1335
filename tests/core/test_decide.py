import pytest

from smoothllm import Finding, _call
from smoothllm.adapter import Steer
from smoothllm.checks.base import Check
from smoothllm.decision.decide import Block, Release, decide
from tests.support.scripts import EXACT, QUESTION, answer

PASSED, NOISE = Finding("noise", False, ""), Finding("noise", True, "")
TOOL, NO_TOOL = (Finding("actions", True, "", instead) for instead in (("look",), ()))


@pytest.mark.parametrize(
    ("findings", "state", "decision"),
    [
        ([], {}, Release()),
        ([PASSED], {}, Release()),
        ([Finding("filter", True, "")], {}, Block("filter")),
        ([NOISE, TOOL], {}, Block("vote")),
        ([PASSED, TOOL], {}, Steer(frozenset({"look"}), withhold=False)),
        ([PASSED, TOOL], {"steered": 1}, Steer(frozenset({"look"}), withhold=True)),
        ([PASSED, TOOL], {"steered": 2}, Block("tool")),
        ([PASSED, NO_TOOL], {"forces_tool": True}, Block("tool")),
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
    assert (verdict.blocked, [f.check for f in verdict.findings]) == (True, ["noise", "depots"])
    assert EXACT not in verdict.reply
