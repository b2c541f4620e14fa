"""Adds the trace to a failed test's report, and takes secrets out of it."""

from typing import Any

import pytest

from pytest_agenttrace import redaction
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.plugin.attempt import Attempt
from pytest_agenttrace.plugin.faults import append
from pytest_agenttrace.plugin.traced_run import TracedRun
from pytest_agenttrace.replay.miss import RequestMiss


def explain(report: pytest.TestReport, attempt: Attempt) -> None:
    try:
        if report.failed and not (report.when == "teardown" and attempt.outcome == "failed"):
            stories = [_story(run, attempt) for run in attempt.runs_with_activity]
            stories += [section() for section in attempt.sections]
            append(report, "\n\n".join(filter(None, stories)))
    finally:
        redact_report(report, attempt.item.config)


def _story(run: TracedRun, attempt: Attempt) -> str:
    from pytest_agenttrace.report.failure import failure_report
    from pytest_agenttrace.report.miss import explain_miss

    look = {"settings": attempt.suite.settings, **vars(attempt.suite.screen)}
    trace = run.trace()
    miss = next((stop for stop in run.player.stops if isinstance(stop, RequestMiss)), None)
    if run.player.stops and not (trace.roots or miss):
        return ""  # The run was stopped at its first request, and the error says why.
    parts = [] if run is attempt.own else [run.name]
    try:
        baseline = run.baseline.nearest(trace)
        recorded = [] if miss else run.cassette.recorded_requests()
    except FileError as error:
        baseline, recorded = None, []
        parts.append(f"Cannot compare with the last passing run: {error}")
    if trace.roots or not miss:
        parts.append(failure_report(trace, baseline, recorded, **look))
    if miss:
        explanation = explain_miss(miss, **look)
        attempt.miss = redaction.redact(explanation.reason)
        parts.append(explanation.text)
    if run.player.counts.pending:
        parts.append(
            "These replies were kept from an earlier failing run. To ask the model again, "
            "run with\n--agenttrace-mode=record."
        )
    return "\n\n".join(parts)


def redact_report(report: pytest.TestReport, config: pytest.Config) -> None:
    """A traceback shows arguments and compared values, and captured logs show requests."""
    redaction.refresh()
    report.sections = [(title, redaction.redact(text)) for title, text in report.sections]
    if hasattr(report, "wasxfail"):
        report.wasxfail = redaction.redact(report.wasxfail)
    if redaction.secret_spans(str(report.longrepr)):
        data: dict[str, Any] = config.hook.pytest_report_to_serializable(
            config=config, report=report
        )
        data["longrepr"] = redaction.redact_json(data["longrepr"])
        clean = config.hook.pytest_report_from_serializable(config=config, data=data).longrepr
        report.longrepr = tuple(clean) if isinstance(clean, list) else clean
