"""Trace-level regression tests for tool-calling AI agents."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_agenttrace.errors import (
        AgentTraceError,
        BudgetSpent,
        FileError,
        MissingEvidence,
        ReplayMiss,
        SideEffectBlocked,
        UsageError,
    )
    from pytest_agenttrace.expect.patterns import any_order, call, one_of, parallel, repeat
    from pytest_agenttrace.expect.stored import load_trace, load_traces
    from pytest_agenttrace.expect.view import TraceView
    from pytest_agenttrace.judge.judge import Judge
    from pytest_agenttrace.judge.verdict import JudgeError, Verdict
    from pytest_agenttrace.optimize.rollout import Failure
    from pytest_agenttrace.plugin.capture import capture
    from pytest_agenttrace.recording.tools import AgentTools
    from pytest_agenttrace.trace.model import Trace
    from pytest_agenttrace.trace.nodes import AgentRun, ModelCall, ToolCall

__all__ = [
    "AgentRun",
    "AgentTools",
    "AgentTraceError",
    "BudgetSpent",
    "Failure",
    "FileError",
    "Judge",
    "JudgeError",
    "MissingEvidence",
    "ModelCall",
    "ReplayMiss",
    "SideEffectBlocked",
    "ToolCall",
    "Trace",
    "TraceView",
    "UsageError",
    "Verdict",
    "any_order",
    "call",
    "capture",
    "load_trace",
    "load_traces",
    "one_of",
    "parallel",
    "repeat",
]

# pytest imports this package for every suite, so each name loads on first use.
_NAMES_BY_MODULE = {
    "errors": "AgentTraceError BudgetSpent FileError MissingEvidence ReplayMiss "
    "SideEffectBlocked UsageError",
    "expect.patterns": "any_order call one_of parallel repeat",
    "expect.stored": "load_trace load_traces",
    "expect.view": "TraceView",
    "judge.judge": "Judge",
    "judge.verdict": "JudgeError Verdict",
    "optimize.rollout": "Failure",
    "plugin.capture": "capture",
    "recording.tools": "AgentTools",
    "trace.model": "Trace",
    "trace.nodes": "AgentRun ModelCall ToolCall",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
