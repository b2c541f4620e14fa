import pytest

from pytest_agenttrace.recording.recorder import Recorder, activate
from pytest_agenttrace.settings import Settings


@pytest.fixture
def start():
    """Starts a recorder as the plugin does for a test."""
    started = []

    def start(**settings):
        started.append(Recorder(Settings(**settings)))
        activate(started[-1])
        return started[-1]

    yield start
    activate(None)
    for recorder in reversed(started):
        recorder.close()


@pytest.fixture
def recorder(start):
    return start()
