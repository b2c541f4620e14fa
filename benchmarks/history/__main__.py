"""python -m benchmarks.history queries | writing | drift"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.history.queries import queries
from benchmarks.history.simulation import simulate
from benchmarks.history.writing import writing

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("part", choices=("queries", "writing", "drift"))
parser.add_argument("--runs", type=int, default=1_000, help="for queries")
parser.add_argument("--tests", type=int, default=340, help="for queries")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    if arguments.part == "queries":
        queries(Path(scratch), arguments.runs, arguments.tests)
    elif arguments.part == "writing":
        writing(Path(scratch))
    else:
        simulate()
