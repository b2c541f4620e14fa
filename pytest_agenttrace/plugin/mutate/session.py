"""Tries the mutants of each test once it has passed, and reports the survivors."""

from collections.abc import Generator
from typing import Any

import msgspec
import pytest

from pytest_agenttrace.coverage import survivors
from pytest_agenttrace.coverage.mutations import mutations_of
from pytest_agenttrace.coverage.suggestions import suggest
from pytest_agenttrace.coverage.survivors import Findings, Mutant, MutatedRun
from pytest_agenttrace.plugin.attempt import ATTEMPT
from pytest_agenttrace.plugin.judge import new_judge
from pytest_agenttrace.plugin.mutate.judge import RerunJudge
from pytest_agenttrace.plugin.mutate.rerun import Rerun, nothing_reported
from pytest_agenttrace.plugin.result import Result, result_of
from pytest_agenttrace.plugin.results import RESULTS
from pytest_agenttrace.plugin.suite import Suite, handed_over
from pytest_agenttrace.plugin.traced_run import TracedRun
from pytest_agenttrace.trace.drawing import printable

MOST_MUTANTS = 200


class Mutating:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._asks_judge: bool = suite.config.option.agenttrace_mutate_judge
        self._findings = Findings()
        self._last: Result | None = None
        self._may_fail = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._may_fail |= hasattr(report, "wasxfail")
        self._last = result_of(report)

    # Outermost, so that a timeout and the durations cover the reported run alone.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        self._may_fail = False
        done = yield
        if (result := self._last) and result.outcome == "passed" and not self._may_fail:
            if any(step["kind"] == "call" for run in result.runs for step in run.trace["steps"]):
                with nothing_reported(item.session):
                    self._findings.add(self._examine(item, nextitem))
            else:
                self._findings.without_calls.append(item.nodeid)
        return done

    def _examine(self, item: pytest.Item, nextitem: pytest.Item | None) -> Findings:
        """An unaltered rerun must pass before the mutants and after, or a failure says nothing."""
        found, control = Findings(), Rerun(item, self._suite)
        if repeats := control.passes():
            found.runs = [self._mutate(control, run) for run in control.runs]
            if control.judged and self._asks_judge:
                asking = Rerun(item, self._suite)
                asking.opinions = found.opinions
                asking.passes()
                self._findings.judge_calls.append(asking.begin().player.counts.sent)
        repeats &= Rerun(item, self._suite).passes_and_ends(nextitem)
        return found if repeats else Findings(unrepeatable=[item.nodeid])

    def _mutate(self, control: Rerun, run: TracedRun) -> MutatedRun:
        trace, item = run.trace(), control.item
        every = mutations_of(trace)
        count = min(len(every), MOST_MUTANTS)
        tried = [every[number * len(every) // count] for number in range(count)]
        fates = {each: Rerun(item, self._suite).fate_of(each, run) for each in tried}
        alive = [mutation for mutation, fate in fates.items() if fate == "survived"]
        assertions = suggest(trace, alive, "agent_trace" if run is control.own else "trace")
        mutants = [Mutant(each.change, fate, assertions.get(each)) for each, fate in fates.items()]
        shared_as = printable(f"{run.file}, all tests of {run.name}") if run.export else None
        return MutatedRun(item.nodeid, mutants, len(every) - count, shared_as, control.judged)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, Any, Any]:
        value = yield
        rerun = request.node.stash.get(ATTEMPT, None)
        if fixturedef.argname == "agent_judge" and isinstance(rerun, Rerun):
            if not isinstance(value, RerunJudge):  # A project may override the fixture.
                value = RerunJudge(value, new_judge(rerun, live=True), rerun)
            fixturedef.cached_result = value, fixturedef.cache_key(request), None  # type: ignore[arg-type]
        return value

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        rerun = item.stash.get(ATTEMPT, None)
        if isinstance(rerun, Rerun) and call.excinfo:
            if rerun.in_body and call.excinfo.errisinstance(pytest.skip.Exception):
                return  # A subtest's skip, after which the test goes on.
            rerun.raised.append(call.excinfo.value)
            # Nobody will read the traceback, which costs more than the rerun.
            if call.when != "setup":
                call.excinfo = None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._suite.is_worker:
            self._suite.hand_over("mutants", self._findings)
        elif sent := sum(self._findings.judge_calls):
            # The summary's count of model calls must not hide them.
            session.config.stash[RESULTS].attempts.append(
                Result("passed", "replay", counts={"sent": sent})
            )

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if found := handed_over(node, "mutants"):
            self._findings.add(msgspec.convert(found, Findings))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.write_sep("=", "agenttrace mutants")
        lines = list(survivors.survivor_lines(self._findings))
        if self._asks_judge:
            lines += survivors.leniency_lines(self._findings.opinions)
        for line in lines:
            terminalreporter.write_line(line)
