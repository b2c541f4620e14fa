"""File names that every disk accepts, and that differ whenever the tests' names do."""

import re

from pytest_agenttrace.replay.values import digest

CASSETTE_SUFFIX = ".json"
BASELINE_SUFFIX = ".trace.json"
# Holds converted cassettes whose test is not known.
IMPORTED = "imported"

_LONGEST = 80
_UNSAFE = re.compile(r"[^A-Za-z0-9_.,=+\[\]-]+")
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def file_stem(name: str) -> str:
    """The name itself if that is safe. Otherwise what is safe of it, `~` and a hash of it all."""
    safe = _UNSAFE.sub("_", name)[:_LONGEST]
    if _DEVICE.match(safe) or safe.startswith("."):
        safe = f"_{safe}"
    # On a case-blind disk `[A]` is `[a]`, and the cassette of `x.trace` is the baseline of `x`.
    if name and name == safe.lower() and not name.endswith(".trace"):
        return name
    return f"{safe}~{digest(name)[:10]}"
