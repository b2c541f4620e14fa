"""The plugin of the inner pytest runs: the framework under test, and a scripted model."""

import os
from importlib import import_module

import pytest

from tests.frameworks import offline
from tests.support.model_server import ask, say

stack = import_module(f"tests.frameworks.{os.environ['STACK']}.stack")


def answer(text):
    return getattr(stack, "answer", say)(text)


@pytest.fixture(scope="session")
def server(pytestconfig):
    yield offline.server
    assert offline.refused == []
    assert bool(offline.server.requests) == (pytestconfig.getoption("agenttrace_mode") == "record")


@pytest.fixture(autouse=True)
def model(server, request):
    """Call it with the test's replies. A recipe gets those that its question needs."""

    def will_reply(*replies):
        queue = list(replies)
        server.respond = lambda body: queue.pop(0)

    if request.path.name == "test_recipe.py":
        will_reply(ask(("get_invoice", {"id": 42})), answer("Invoice 42 is paid."))
    return will_reply
