"""Replies from the cooking model as `serve_models.sh` serves it."""

import json
from urllib.request import Request, urlopen

URL = "http://127.0.0.1:18434/v1/chat/completions"


def reply(prompt: str, max_tokens: int = 80) -> str:
    body = {
        "model": "policy",
        "messages": [{"role": "user", "content": prompt}],
        "temperature": 0,
        "max_tokens": max_tokens,
    }
    request = Request(URL, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urlopen(request, timeout=120) as response:
        return json.load(response)["choices"][0]["message"]["content"]
