"""Runs the search in place of pytest's test loop, and reports on it."""

import os
import shlex
from collections.abc import Generator, Iterable
from contextlib import ExitStack
from functools import partial
from typing import Any

import pytest

from pytest_agenttrace.errors import AgentTraceError, UsageError
from pytest_agenttrace.judge.models import choose_model
from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.findings import result_of
from pytest_agenttrace.optimize.ledger import Ledger
from pytest_agenttrace.optimize.outputs import Outputs
from pytest_agenttrace.optimize.result import Result
from pytest_agenttrace.optimize.rollout import Case, Evaluate, Job, Rollout, SearchStopped
from pytest_agenttrace.optimize.search import Search
from pytest_agenttrace.optimize.terminal import result_lines
from pytest_agenttrace.plugin.optimize import DEFAULT_BUDGET
from pytest_agenttrace.plugin.optimize.asking import ask
from pytest_agenttrace.plugin.optimize.cases import find_cases
from pytest_agenttrace.plugin.optimize.progress import Progress
from pytest_agenttrace.plugin.optimize.runner import Runner
from pytest_agenttrace.plugin.optimize.stage import Stage
from pytest_agenttrace.plugin.optimize.workers import Pool
from pytest_agenttrace.report.colour import paint
from pytest_agenttrace.trace.drawing import printable


class Controller:
    def __init__(self, stage: Stage, outputs: Outputs) -> None:
        self._stage, self._outputs = stage, outputs
        self._config = stage.suite.config
        self._pool = Pool()
        self._progress = Progress(self._config)
        self._result: Result | None = None
        self._status = pytest.ExitCode.OK
        self._is_written = False
        name = self._config.option.optimize_model
        self._model = None if name is None else choose_model(name)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._pool.add(node)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.config.option.collectonly:
            return None
        if session.testsfailed:
            raise session.Interrupted("nothing is optimized until the tests can be collected")
        try:
            with ExitStack() as stack:
                search = self._search(*self._tests(session, stack))
                search.run()
                self._finish(search)
        except AgentTraceError as error:
            raise pytest.UsageError("\n".join(map(printable, str(error).splitlines()))) from None
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._result:
            session.exitstatus = self._status

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not (result := self._result):
            return
        screen, stage = self._stage.suite.screen, self._stage
        terminalreporter.write_sep("=", "optimizer")
        write = terminalreporter.write_line
        write(paint(result_lines(result, screen.width), colour=screen.colour))
        write(f"Model calls: {result.calls} used, {stage.sent()} sent ({stage.replies.mode} mode)")
        if result.stopped and stage.replies.mode != "replay":
            write("To go on without paying again, add --optimize-resume.")
        paths = [*self._outputs.prompts.values(), self._outputs.result, self._outputs.page]
        names = [os.path.relpath(path, self._config.invocation_params.dir) for path in paths]
        for index, name in enumerate(names if self._is_written else ()):
            is_a_copy = not result.winner and index < len(self._outputs.prompts)
            write(f"Wrote {name}{' (the original, unchanged)' * is_a_copy}")
        if self._is_written and result.winner:
            write(f"To use the winner: agenttrace apply {shlex.quote(names[-2])}")

    def _tests(self, session: pytest.Session, stack: ExitStack) -> tuple[list[Case], Evaluate]:
        if self._pool.nodes:
            stack.callback(self._pool.close)
            greeting = self._pool.greeting()
            if greeting.problem:
                raise UsageError(greeting.problem)
            if greeting.has_proposer and not self._propose.get_hookimpls():
                raise UsageError(
                    "With -n, pytest_agenttrace_propose must be in a conftest.py that is loaded "
                    "at the start. Name its folder on the command line."
                )
            return greeting.cases, self._pool.evaluate
        runner = Runner(session, self._stage)
        stack.callback(runner.tear_down)

        def evaluate(jobs: Iterable[Job]) -> Generator[Rollout]:
            yield from map(runner.run, jobs)

        return find_cases(session.items, self._stage.suite), evaluate

    @property
    def _propose(self) -> Any:
        return self._config.hook.pytest_agenttrace_propose

    def _search(self, cases: list[Case], evaluate: Evaluate) -> Search:
        stage, option = self._stage, self._config.option
        replay = stage.replies.mode == "replay"
        budget = DEFAULT_BUDGET if option.optimize_budget is None else option.optimize_budget
        if (limit := stage.suite.settings.max_live_calls) is not None:
            budget = min(budget, limit)
        ledger = Ledger(
            budget,
            stage.sent,
            resume=bool(option.optimize_resume),
            replay=replay,
            last_step=stage.replies.last_step() if replay else None,
        )
        arena = Arena(cases, stage.originals, evaluate, ledger, self._progress.show)
        sizes = ", ".join(f"{len(tests)} {name}" for name, tests in vars(arena.splits).items())
        self._progress.say(printable(f"Optimizing {', '.join(stage.targets)}. Tests: {sizes}."))
        self._progress.say(
            "Replaying a recorded search, with no live model calls."
            if replay
            else f"Budget: {budget} live model calls (--optimize-budget)."
        )
        search = Search(arena, stage.targets, option.optimize_strategy or "auto")
        if self._model:
            search.ask = partial(ask, stage, ledger, self._model)
        if self._propose.get_hookimpls():
            search.propose = lambda prompts, failures: self._propose(
                prompts=prompts, failures=failures
            )
        return search

    def _finish(self, search: Search) -> None:
        arena, stop, replies = search.arena, search.stopped, self._stage.replies
        self._progress.finish(arena)
        result = self._result = result_of(search, self._model.name if self._model else None)
        is_cut_off = stop is not None and not (
            isinstance(stop, SearchStopped) and stop.trouble == "budget"
        )
        if isinstance(stop, KeyboardInterrupt):
            self._status = pytest.ExitCode.INTERRUPTED
        elif is_cut_off or result.original.validation is None:
            self._status = pytest.ExitCode.TESTS_FAILED
        # A run that broke off with nothing to show must not replace an earlier run's files.
        self._is_written = not self._status or (bool(result.winner) and replies.mode != "replay")
        if self._is_written:
            self._outputs.write(result, arena.best.prompts)
            if replies.mode in ("auto", "record"):
                replies.record(arena.ledger.replies, search.last_step)
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            # Or pytest's last line would say that no tests ran.
            runs = [run for candidate in arena.candidates for run in candidate.rollouts.values()]
            terminal._add_stats("rollouts", runs)
