import os

import pytest

from smoothllm.runtime import limits

from .clients import LANGCHAIN, LLAMAINDEX
from .frameworks import WAYS, LangChain, LlamaIndex

PROVIDERS = {f"langchain-{name}": (LangChain, name, LANGCHAIN[name]) for name in LANGCHAIN}
PROVIDERS |= {f"llamaindex-{name}": (LlamaIndex, name, LLAMAINDEX[name]) for name in LLAMAINDEX}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """No client may look for credentials, or for an endpoint other than the one it is given."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GEMINI_", "AZURE_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(limits, "_backoff", lambda _: 0)


@pytest.fixture(params=PROVIDERS)
def provider(request, server):
    framework, name, client = PROVIDERS[request.param]
    return framework(name, lambda **options: client(server, **options))


@pytest.fixture(params=WAYS)
def way(request):
    return request.param
