from pathlib import Path

import pytest

from tests.support.model_server import ModelServer
from tests.support.project import Project
from tests.support.scripted_billing import reply_like_a_billing_model

MY_AGENT = Path(__file__).with_name("docs") / "my_agent.py"


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield server


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def billing(project, model):
    """A project with `my_agent.py`, whose model answers by script."""
    model.respond = reply_like_a_billing_model
    project.write(my_agent=MY_AGENT.read_text(encoding="utf-8"))
    return project
