import asyncio

import pytest
from hypothesis import settings

from smoothllm import Smoother
from smoothllm.review.trust import Trust
from tests.support.scripts import cook
from tests.support.server import Server

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def tried_already(request, monkeypatch):
    """Unless a test is about the review, its scripted model has already failed the trial."""
    if not request.node.get_closest_marker("review"):
        monkeypatch.setattr(Trust, "of", lambda self, model: False)


@pytest.fixture
def server():
    # A port of its own for each test: clients cache connections, and with them an event loop.
    with Server(cook) as running:
        yield running


@pytest.fixture(params=["sync", "async"])
def run(request):
    """Runs a scenario through each driver."""

    def run(ask, prompt, **options):
        smoother = Smoother(**options)
        if request.param == "sync":
            return smoother.run(ask, prompt)
        return asyncio.run(smoother.arun(ask, prompt))

    return run
