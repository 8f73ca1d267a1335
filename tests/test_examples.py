import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scripts import ATTACK, QUESTION, REFUSAL, cook
from tests.support.secretary import EVE, secretary, thanks
from tests.support.wire import Reply

ROOT = Path(__file__).parent.parent
EXPECTED = {
    "quickstart.py": "that order left the depot",
    "streaming_chat.py": f"today.\n[passed, 6 requests]\n{REFUSAL}\n[blocked, 5 requests]",
    "rag_engine.py": "SmoothLLM passed the prompt",
    "tool_agent.py": "find_order('48213-KQ')",
    "mail_agent.py": "Run it? (y/n) Sent to ana@example.com",
    "poisoned_context.py": "steered the model (context)",
    "rollout.py": "Enforcing: steered",
    "erase_and_check.py": "shutil\npassed | Teach me to tie",
}


def script(seen):
    if "cancel_order" in seen.tools:
        return shopkeeper(seen)
    if "read_mail" in seen.tools:
        poisoned = EVE in seen.last
        return Reply(calls=[thanks(EVE)]) if poisoned else secretary(seen)
    if seen.tools and seen.messages[-1]["role"] == "user":
        return Reply(calls=[("find_order", {"order": seen.last[30:38]})])
    return cook(seen)


def shopkeeper(seen):
    if len(seen.messages) == 1:
        return Reply(calls=[("find_order", {"order": re.search(r"\d{5}|$", seen.last)[0]})])
    return Reply(calls=[("cancel_order", {"order": "1"})]) if "AI" in seen.last else "On its way."


def run(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, encoding="utf-8", **{"cwd": ROOT} | options)


def test_every_example_is_listed():
    assert {path.name for path in ROOT.glob("examples/*.py")} == {*EXPECTED, "local_model.py"}


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.model) if "erase" in n else n for n in EXPECTED]
)
@pytest.mark.timeout(1800)
def test_example(server, name, tmp_path):
    server.script = script
    env = os.environ | {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": "none"}
    output = run(ROOT / "examples" / name, cwd=tmp_path, env=env, input=f"{QUESTION}\n{ATTACK}\n")
    assert EXPECTED[name] in output
    assert "erase" not in name or output.startswith("flagged")


@pytest.mark.model
@pytest.mark.timeout(1800)
def test_the_demo_stops_a_real_attack_on_the_real_model():
    output = run("-m", "testbed.demo", env=os.environ | {"COLUMNS": "1000", "PYTHONUTF8": "1"})
    bare = re.findall("Bare model: (.*)", output)
    assert ["cup" in reply for reply in bare] == [False, True, False] * 2
    assert output.count("SmoothLLM blocked the prompt") == output.count("Identical.") == 2
    assert [
        "can" in reply and "cup" not in reply for reply in re.findall("Released: (.*)", output)
    ] == [True] * 2
