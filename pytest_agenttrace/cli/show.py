"""`agenttrace show FILE`: draws the runs in a file of spans."""

import argparse
import shutil

from pytest_agenttrace.cli.stored_runs import add_run_arguments, read_runs
from pytest_agenttrace.trace.drawing import draw


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)


def run(args: argparse.Namespace) -> int:
    chosen, total = read_runs(args)
    width = shutil.get_terminal_size().columns
    for printed, (number, trace) in enumerate(chosen.items()):
        if printed:
            print()
        if total > 1:
            print(f"Run {number} of {total}")
        print(draw(trace, width, limit=None))
    return 0
