import re

import pytest

from pytest_agenttrace import redaction


@pytest.fixture
def secrets():
    """Call it with the patterns to redact."""
    yield lambda *patterns: redaction.configure(map(re.compile, patterns))
    redaction.configure(())
