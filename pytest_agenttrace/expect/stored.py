"""Traces read from files of OpenTelemetry spans."""

import os
from collections.abc import Collection
from pathlib import Path

from pytest_agenttrace import redaction
from pytest_agenttrace.dialects.otlp import read_records
from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.trace.build import build_trace, split_runs
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.records import Record


def load_trace(
    path: str | os.PathLike[str], *, clarification_tools: Collection[str] = ()
) -> TraceView:
    """A file of OTLP JSON or JSON Lines, read as one run."""
    return _view_of(build_trace(_read(path), clarification_tools=clarification_tools))


def load_traces(
    path: str | os.PathLike[str], *, clarification_tools: Collection[str] = ()
) -> list[TraceView]:
    """A file of OTLP JSON or JSON Lines, read as a list of runs."""
    runs = split_runs(_read(path))
    return [_view_of(build_trace(run, clarification_tools=clarification_tools)) for run in runs]


def _read(path: str | os.PathLike[str]) -> list[Record]:
    redaction.refresh()  # Outside pytest, nothing else has learnt the environment's secrets.
    return read_records(Path(path))


def _view_of(trace: Trace) -> TraceView:
    return TraceView(lambda: trace)
