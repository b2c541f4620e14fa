"""Checks the optimizer's options, and gives this process its role."""

from collections.abc import Generator
from pathlib import Path

import pytest

from pytest_agenttrace import redaction
from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.optimize.outputs import choose_outputs, recording_beside
from pytest_agenttrace.optimize.result import find_result, read_result
from pytest_agenttrace.optimize.rollout import Job
from pytest_agenttrace.optimize.targets import name_targets, read_originals
from pytest_agenttrace.plugin.attempt import ATTEMPT
from pytest_agenttrace.plugin.history import HISTORY
from pytest_agenttrace.plugin.optimize import STAGE
from pytest_agenttrace.plugin.optimize.attempt import CandidateAttempt
from pytest_agenttrace.plugin.optimize.controller import Controller
from pytest_agenttrace.plugin.optimize.stage import Stage
from pytest_agenttrace.plugin.optimize.workers import Worker
from pytest_agenttrace.plugin.suite import SUITE, Suite

_EXCLUDED = ("update", "prune", "mutate", "trials", "cov", "cov_fail_under")
_NO_LIMIT = 2**62


class OnTheWinner:
    """An ordinary run of the tests, with the winner's texts in place of the originals."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    # Before trials can take the test over, since each would get the same replies.
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.pytest_runtest_setup(item)
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._stage.begin(self._stage.job)
        item.stash[ATTEMPT] = CandidateAttempt(item, self._stage)

    def pytest_report_header(self) -> str:
        changed = ", ".join(self._stage.job.prompts) or "nothing, as the files hold it already"
        return f"agenttrace: the optimizer's winner replaces {changed}"


def set_up(config: pytest.Config) -> None:
    suite, option = config.stash[SUITE], config.option
    flag = "--optimize-prompt" if option.optimize_prompt else "--optimize-load"
    others = [f"agenttrace_{name}" for name in _EXCLUDED]
    for name in others + ["optimize_load"] * bool(option.optimize_prompt):
        if getattr(option, name, None):
            raise UsageError(f"{flag} cannot be used with --{name.replace('_', '-')}.")
    redaction.configure(suite.settings.redact)
    redaction.refresh()
    if not suite.is_worker:
        config.stash[HISTORY].wanted = False
    role = _searching(suite) if option.optimize_prompt else _loading(suite)
    config.pluginmanager.register(role, "agenttrace-optimizer")


def _searching(suite: Suite) -> Controller | Worker:
    config, option = suite.config, suite.config.option
    root, here = config.rootpath, config.invocation_params.dir
    if option.optimize_strategy == "reflective" and not option.optimize_model:
        raise UsageError("--optimize-strategy=reflective needs --optimize-model.")
    targets = name_targets(option.optimize_prompt, here, root)
    chosen = here / Path(option.optimize_output).expanduser() if option.optimize_output else None
    outputs = choose_outputs(chosen, targets, root)
    stage = Stage(suite, targets, read_originals(targets, root), recording_beside(outputs.result))
    config.stash[STAGE] = stage
    # A known failure is one more test to fix. Nobody reads a rollout's traceback.
    option.runxfail, option.tbstyle, option.showlocals = True, "line", False
    return Worker(stage) if suite.is_worker else Controller(stage, outputs)


def _loading(suite: Suite) -> OnTheWinner:
    config = suite.config
    path = find_result(
        config.invocation_params.dir / Path(config.option.optimize_load).expanduser()
    )
    result = read_result(path)
    targets = list(result.best.prompts)
    stage = Stage(suite, targets, read_originals(targets, config.rootpath), recording_beside(path))
    limit = suite.settings.max_live_calls
    stage.begin(Job("", result.changes_to(config.rootpath), _NO_LIMIT if limit is None else limit))
    config.stash[STAGE] = stage
    return OnTheWinner(stage)
