import pytest

from tests.recording.conftest import recorder, start

__all__ = ["recorder", "start"]

# Each changes the whole process, so it runs only where it is named on the command line.
collect_ignore = [
    "google_adk",
    "langgraph",
    "openai_agents",
    "pydantic_ai",
    "smolagents",
    "strands",
]


@pytest.fixture(autouse=True)
def no_other_host_is_tried():
    from tests.frameworks.offline import refused

    yield
    assert refused == []
