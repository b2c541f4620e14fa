"""Choosing runs from a file of spans, for the commands that read one."""

import argparse
from pathlib import Path

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect.stored import load_traces
from pytest_agenttrace.trace.drawing.text import counted
from pytest_agenttrace.trace.model import Trace


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="spans as OTLP JSON or JSON Lines")
    parser.add_argument("--run", type=int, metavar="N", help="only this run, counted from 1")


def read_runs(args: argparse.Namespace) -> tuple[dict[int, Trace], int]:
    """The chosen runs by number, and how many the file holds."""
    runs = {number: view.trace for number, view in enumerate(load_traces(args.file), 1)}
    if args.run is None:
        return runs, len(runs)
    if args.run not in runs:
        raise UsageError(f"{args.file} holds {counted(len(runs), 'run')}, and no run {args.run}.")
    return {args.run: runs[args.run]}, len(runs)
