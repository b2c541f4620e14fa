"""The worker that runs a test sends its baselines along, and the controller draws the panel."""

import json
from collections.abc import Generator
from contextlib import suppress
from html import escape

import pytest

from pytest_agenttrace.plugin.attempt import ending_attempt
from pytest_agenttrace.plugin.result import Result, result_of

_BASELINES = "agenttrace_baselines"


class Baselines:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Inside the hook that saves the run, while the file still holds the one before it."""
        report = yield
        if attempt := ending_attempt(item, call):
            from pytest_agenttrace.trace.form import to_baseline_json

            forms: dict[str, object] = {}
            for run in attempt.runs:
                # The test's own report says why its trace or its baseline cannot be read.
                with suppress(Exception):
                    if run.baseline.is_current(run.trace()):
                        forms[run.name] = None  # Most runs, and no need to send it twice.
                    elif before := run.baseline.nearest(run.trace()):
                        forms[run.name] = to_baseline_json(before)
            report.__dict__[_BASELINES] = json.dumps(forms)
        return report


class Panels:
    def __init__(self) -> None:
        self._traced: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (result := result_of(report)) is None:
            return
        from pytest_html.extras import html  # type: ignore[import-untyped]

        from pytest_agenttrace.trace.drawing import printable

        self._traced.add(report.nodeid)
        try:
            panel = _panel(report, result)
        except Exception as error:  # Raised from this hook, it would end the whole pytest run.
            panel = escape(printable(f"pytest-agenttrace cannot draw this test: {error!r}"))
        extra = html(
            f'<agenttrace-panel><script type="text/html">{panel}</script></agenttrace-panel>'
        )
        report.__dict__["extras"] = [*getattr(report, "extras", ()), extra]

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        """pytest-html prints a test's id as markup, and ours often hold a user's question."""
        if report.nodeid in self._traced:
            from pytest_agenttrace.trace.drawing import printable

            start = '<td class="col-testId">'
            shown = escape(printable(report.nodeid), quote=False)
            cells[:] = [str(cell).replace(start + report.nodeid, start + shown) for cell in cells]

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_summary(self, postfix: list[str]) -> None:
        if self._traced:
            from pytest_agenttrace.report.html.rendering import render

            postfix.append(render("pytest_html.html"))


def _panel(report: pytest.TestReport, result: Result) -> str:
    from pytest_agenttrace.diff.align import compare
    from pytest_agenttrace.report.html.panel import Shown, panel
    from pytest_agenttrace.trace.form import from_json
    from pytest_agenttrace.trace.model import Trace

    forms = json.loads(report.__dict__.get(_BASELINES, "{}"))
    traces = {run.name: from_json(run.trace) for run in result.runs}
    # An agent that did nothing leaves no run, and may once have done something.
    traces = traces or dict.fromkeys(forms or [""], Trace())
    shown = []
    for name, trace in traces.items():
        before = from_json(forms[name]) if forms.get(name) else trace
        shown.append(Shown(name, trace, compare(before, trace) if name in forms else None))
    return panel(shown, result.extras, before="Last passing run")
