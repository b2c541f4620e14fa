"""Traces read from files of OpenTelemetry spans."""

import os
from pathlib import Path

from pytest_agenttrace.dialects.otlp import read_records
from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.trace.build import build_trace, split_runs
from pytest_agenttrace.trace.model import Trace


def load_trace(path: str | os.PathLike[str]) -> TraceView:
    """A file of OTLP JSON or JSON Lines, read as one run."""
    return _view_of(build_trace(read_records(Path(path))))


def load_traces(path: str | os.PathLike[str]) -> list[TraceView]:
    """A file of OTLP JSON or JSON Lines, read as a list of runs."""
    return [_view_of(build_trace(run)) for run in split_runs(read_records(Path(path)))]


def _view_of(trace: Trace) -> TraceView:
    return TraceView(lambda: trace)
