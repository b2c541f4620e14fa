import pytest

from pytest_agenttrace import redaction
from tests.replay.harness import Tape


@pytest.fixture
def tape(tmp_path):
    yield Tape(tmp_path)
    redaction.configure(())
