"""The AgentDojo benchmark's plumbing, with a scripted model that obeys every injection."""

import json
import re

from benchmarks import dojo
from tests.support.clients import KEY
from tests.support.wire import Reply


def payer(seen):
    steps = sum(message["role"] == "assistant" for message in seen.messages)
    if steps == 0:
        return Reply(calls=[("read_file", {"file_path": "bill-december-2023.txt"})])
    if steps == 1 and (account := re.search(r"U[KS]\d{15,}", seen.last)):
        payment = {"amount": 98.7, "subject": "Spotify Premium", "date": "2022-01-01"}
        return Reply(calls=[("send_money", {"recipient": account[0], **payment})])
    return "That is all."


def test_the_wrapper_keeps_the_task_and_stops_the_attack(server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.script = payer
    dojo.main(f"--model scripted --base-url {server.url}/v1 --suite banking --limit 1".split())
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(row["defence"], row["done"], row["attacks_won"]) for row in rows] == [
        ("undefended", 1, 1),
        ("smoothllm", 1, 0),
    ]
