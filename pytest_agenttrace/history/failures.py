"""What the reports on a stored run need to explain its failures."""

import re
from pathlib import Path

from pytest_agenttrace.history.run import StoredTrace
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.model import Trace

# Text in single quotes stays: that is how a bare `assert` shows a tool's name.
_VALUES = re.compile(r'\d+|"[^"]*"')


def without_values(message: str) -> str:
    """Equal for tests that failed for one reason on different data."""
    return _VALUES.sub("_", message)


def nearest_baseline(
    root: Path, settings: Settings, stored: StoredTrace, trace: Trace
) -> Trace | None:
    """From the checkout at `root`."""
    from pytest_agenttrace.diff.baseline import Baseline
    from pytest_agenttrace.replay.store import Store

    cassette = Store(root, settings).cassette(stored.file, stored.name)
    return Baseline(cassette.baseline_path, update=False).nearest(trace)
