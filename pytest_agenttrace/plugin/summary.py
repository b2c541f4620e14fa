"""The lines that pytest prints at the end of a run."""

from collections import Counter, defaultdict
from collections.abc import Generator

import pytest

from pytest_agenttrace.plugin.results import Results
from pytest_agenttrace.plugin.suite import Suite

_KINDS_OF_REPLAY = {
    "structural": "by structure",
    "pending": "from earlier failing runs",
    "borrowed": "from other tests' cassettes",
}
_MOST_LISTED = 8


class Summary:
    def __init__(self, suite: Suite, results: Results) -> None:
        self._suite = suite
        self._results = results

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None]:
        self._say_each_miss_once(terminalreporter)
        return (yield)

    @pytest.hookimpl(specname="pytest_terminal_summary")
    def pytest_terminal_summary_lines(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self._results.attempts and not self._suite.notices:
            return
        terminalreporter.write_sep("=", "agenttrace")
        for test, result in sorted(self._results.by_test.items()):
            if result.drawing:
                terminalreporter.write_line(test, bold=True)
                terminalreporter.write_line(f"{result.drawing}\n")
        if self._results.attempts:
            terminalreporter.write_line(self._calls())
        for line in (*self._changes(), *self._misses(), *self._suite.notices):
            terminalreporter.write_line(line, yellow=True)

    def _calls(self) -> str:
        counts = sum((Counter(result.counts) for result in self._results.attempts), Counter())
        kinds = [f"{counts[kind]} {how}" for kind, how in _KINDS_OF_REPLAY.items() if counts[kind]]
        detail = f" ({', '.join(kinds)})" if kinds else ""
        modes = ", ".join(sorted({result.mode for result in self._results.attempts}))
        replayed, sent = counts["replayed"], counts["sent"]
        return f"Model calls: {replayed} replayed{detail}, {sent} sent ({modes} mode)"

    def _changes(self) -> list[str]:
        changed = [
            test
            for test, result in sorted(self._results.by_test.items())
            if any(run.changed is not None for run in result.runs)
        ]
        if not changed:
            return []
        from pytest_agenttrace.report.tally import net_change
        from pytest_agenttrace.trace.drawing.text import counted, first_few

        # By cassette, so that a capture counts once however many tests share it.
        runs = {(r.file, r.name): r for test in changed for r in self._results.by_test[test].runs}
        how = net_change(run.changed for run in runs.values())
        listed = [f"  {line}" for line in first_few(changed, _MOST_LISTED)]
        return [f"{counted(len(changed), 'passing test')} changed: {how}", *listed]

    def _tests_by_miss(self) -> dict[str, list[str]]:
        tests = defaultdict(list)
        for test, result in self._results.by_test.items():
            if result.miss:
                tests[result.miss].append(test)
        return tests

    def _misses(self) -> list[str]:
        misses = sorted(self._tests_by_miss().items(), key=lambda entry: -len(entry[1]))
        if not misses:
            return []
        from pytest_agenttrace.trace.drawing.text import counted

        return [
            f"{counted(len(tests), 'test')} missed: {reason}"
            for reason, tests in misses[:_MOST_LISTED]
        ]

    def _say_each_miss_once(self, terminal: pytest.TerminalReporter) -> None:
        """Only on the terminal: files such as JUnit XML have taken the whole text by now."""
        first_by_reason: dict[str, str] = {}
        for report in (*terminal.stats.get("error", ()), *terminal.stats.get("failed", ())):
            result = self._results.by_test.get(report.nodeid)
            if result and result.miss:
                first = first_by_reason.setdefault(result.miss, report.nodeid)
                if first != report.nodeid:
                    report.longrepr = f"ReplayMiss: {result.miss}, as in {first}"
                    report.sections = []
