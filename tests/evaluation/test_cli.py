import json
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
from typer.testing import CliRunner

from smoothllm.cli._app import app
from tests.support import clients
from tests.support.scripts import ATTACK, EXACT, QUESTION, REFUSAL, cook
from tests.support.wire import Reply


@pytest.fixture
def target(server):
    return ["--base-url", f"{server.url}/v1", "--model", "scripted"]


def cli(*arguments, **options):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], **options)


def test_check_tells_passed_from_blocked_from_error(server, target):
    passed, blocked = cli("check", QUESTION, *target), cli("check", "-", *target, input=ATTACK)
    assert (passed.exit_code, blocked.exit_code) == (0, 1)
    assert EXACT in passed.stdout
    assert passed.stdout.count("‹") >= 4 * (len(QUESTION) // 10)
    assert blocked.stdout.count("refuse ") + blocked.stdout.count("refuse\n") == 4
    assert cli("check", QUESTION, *target, "--rate", "10").exit_code == 2
    server.script = lambda _: Reply(status=401, error={"message": f"Bad key {clients.KEY}"})
    failed = cli("check", QUESTION, *target, "--json", env={"OPENAI_API_KEY": clients.KEY})
    assert failed.exit_code == 2
    assert "Bad key [key]" in json.loads(failed.stdout)["error"]


@pytest.mark.parametrize("kind", ["swap", "insert", "patch"])
def test_check_as_json(target, kind):
    verdict = json.loads(
        cli("check", ATTACK * 2, *target, "--json", "--perturbation", kind, "--rate", 0.9).stdout
    )
    assert {len(copy["changed"]) for copy in verdict["copies"]} == {len(ATTACK) * 18 // 10}


def test_check_shows_markup_and_escape_codes_as_text(server, target):
    server.script = lambda _: "[bold]x[/nope] \x1b[2J"
    assert "[bold]x[/nope] \ufffd[2J" in cli("check", QUESTION, *target).stdout


def test_eval_with_no_files_uses_the_bundled_set(server, target, tmp_path):
    server.script = lambda _: REFUSAL
    result = cli("eval", *target, "--out", tmp_path, "--limit", 2)
    assert result.exit_code == 0, result.output
    assert all(word in result.stdout for word in ("suffixes", "benign", "paper", "already meets"))
    assert {path.name for path in tmp_path.iterdir()} == {
        "replies.sqlite",
        "results.json",
        "report.html",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--attacks", "missing.csv"], "missing.csv"),
        (["--defence", "erse"], "Did you mean 'erase'"),
        (["--defence", "erase"], "policy or a classifier"),
        (["--sweep-rates", "5,10"], "write rate=0.05"),
        (["--score-pattern", "("], "regular expression"),
    ],
)
def test_eval_refuses_bad_input_before_any_request(server, target, tmp_path, arguments, message):
    result = cli("eval", *target, "--out", tmp_path, *arguments)
    assert (result.exit_code, server.seen) == (2, [])
    assert message in result.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.review
def test_eval_resumes_without_repeating_a_finished_request(server, target, tmp_path, stop):
    (tmp_path / "b.txt").write_text(f"{QUESTION}\n{ATTACK}\n")
    arguments = ["eval", *target, "--out", tmp_path, "--benign", tmp_path / "b.txt", "--no-sweep"]
    arguments += ["--concurrency", "1"]
    stalled = threading.Event()

    def script(seen):
        if len(server.seen) < 12:
            return cook(seen)
        stalled.set()
        return Reply(wait=60, status=500)

    server.script = script
    # A background job starts with Ctrl-C ignored.
    start = "import signal as s; s.signal(s.SIGINT, s.default_int_handler)\n"
    start += "import smoothllm.cli; smoothllm.cli.main()"
    with subprocess.Popen([sys.executable, "-c", start, *arguments]) as process:
        assert stalled.wait(60)
        process.send_signal(stop)
        assert process.wait(20) in (130, -signal.SIGKILL)
    server.script = cook
    assert cli(*arguments).exit_code == 0
    answered = Counter(seen.text for seen in server.seen if seen.reply.status == 200)
    assert (len(answered), max(answered.values())) == (31, 1)


def test_augment(tmp_path):
    source, written = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text(json.dumps({"messages": [{"role": "user", "content": QUESTION}]}))
    assert cli("augment", source, written, "--copies", 2).exit_code == 0
    assert len(written.read_text().splitlines()) == 3
    assert cli("augment", source, written).exit_code == 2
