import pytest

from tests.support import clients


@pytest.fixture
def llm(server):
    return clients.openai_like(server)
