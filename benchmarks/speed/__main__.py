"""Runs the peers and pytest-agenttrace side by side, and prints Markdown tables of CPU time."""

import argparse
import importlib
import tempfile
from pathlib import Path

MODULES_BY_PART = {
    "replay": "replay",
    "long": "replay",
    "others": "replay",
    "scale": "replay",
    "workers": "replay",
    "startup": "startup",
    "features": "features",
    # Last: these import the peers here, and a child's peak memory starts from its parent's.
    "assertions": "assertions",
    "diffs": "assertions",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(MODULES_BY_PART))
parser.add_argument("--repeats", type=int, default=3, help="the cheapest run of this many counts")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(MODULES_BY_PART):
    parser.error(f"no such part: {', '.join(sorted(unknown))}")
for part in [name for name in MODULES_BY_PART if name in arguments.parts or not arguments.parts]:
    module = importlib.import_module(f"{__package__}.{MODULES_BY_PART[part]}")
    with tempfile.TemporaryDirectory() as folder:
        getattr(module, part)(Path(folder), arguments.repeats)
