import pytest

from tests.support import clients


@pytest.fixture(params=[clients.openai, clients.anthropic, clients.ollama])
def client(request):
    return request.param


@pytest.fixture
def llm(client, server):
    return client(server)


@pytest.fixture(params=["invoke", "ainvoke", "stream", "astream"])
def call(request):
    """Calls a runnable in each of four ways, and returns its whole output."""

    async def call(runnable, value, config=None):
        method = getattr(runnable, request.param)
        if request.param == "invoke":
            return method(value, config)
        if request.param == "ainvoke":
            return await method(value, config)
        stream = method(value, config)
        chunks = list(stream) if request.param == "stream" else [chunk async for chunk in stream]
        return sum(chunks[1:], chunks[0]) if hasattr(chunks[0], "content") else chunks[-1]

    return call
