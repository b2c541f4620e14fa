import os

import pytest

from pytest_agenttrace import redaction
from pytest_agenttrace.recording.recorder import Recorder
from tests.replay.harness import Tape

# Otherwise these SDKs download price lists and ask the cloud's metadata address for credentials.
OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
}


@pytest.fixture
def traced(tmp_path, model, monkeypatch):
    """`with traced(mode) as player:` is one passing run of the same test."""
    for name, value in {**OFFLINE, "OLLAMA_API_BASE": model.url}.items():
        monkeypatch.setenv(name, value)

    def run(mode, **given):
        tape = Tape(tmp_path)
        tape.configure(**given)
        return tape.run(mode, observer=Recorder(tape.settings))

    yield run
    redaction.configure(())
