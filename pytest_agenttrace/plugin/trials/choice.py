"""Which plan of trials a test has, from its marker and the options."""

from functools import cache

import pytest

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.history.trials.plan import Plan
from pytest_agenttrace.plugin.attempt import ATTEMPT, Attempt
from pytest_agenttrace.plugin.marker import read_marker
from pytest_agenttrace.plugin.suite import SUITE

_plan = cache(Plan)


def check_options(config: pytest.Config) -> None:
    if not config.option.agenttrace_trials:
        raise pytest.UsageError("--agenttrace-pass-rate needs --agenttrace-trials.")
    try:
        _plan(config.option.agenttrace_trials, config.option.agenttrace_pass_rate)
    except UsageError as error:
        raise pytest.UsageError(f"--agenttrace-trials: {error}") from None


def plan_for(item: pytest.Item) -> Plan | None:
    """The options change how many trials a marked test gets, but never what it must show."""
    __tracebackhide__ = True
    marker, option = read_marker(item), item.config.option
    most, rate = option.agenttrace_trials or marker.trials, marker.pass_rate
    if rate is None and marker.trials is None:
        rate = option.agenttrace_pass_rate
    elif rate is not None and marker.trials is not None:
        most = max(most or 0, marker.trials)
    if most is None and rate is not None and item.config.stash[SUITE].mode(marker.mode) != "replay":
        raise UsageError(f"pass_rate={rate:g} needs trials, in the marker or --agenttrace-trials.")
    try:
        return None if most is None or (most, rate) == (1, None) else _plan(most, rate)
    except UsageError as error:
        raise error.with_traceback(None) from None


def run_with_trials(item: pytest.Item, nextitem: pytest.Item | None) -> bool:
    """False if the test is left for pytest to run, once."""
    try:
        plan = plan_for(item)
    except UsageError:
        return False  # Its set-up reports this.
    if plan is None or ATTEMPT in item.stash or item.config.getoption("setuponly", False):
        return False
    attempt = Attempt(item, item.config.stash[SUITE])
    if attempt.mode == "replay":
        attempt.extras["ran_once"] = "replayed"
        item.stash[ATTEMPT] = attempt
        return False
    from pytest_agenttrace.plugin.trials.series import Series

    Series(item, plan).run(nextitem)
    return True


def refuse_single_run(item: pytest.Item) -> None:
    """For a test whose body has passed. One run must not stand for the trials that it was due."""
    __tracebackhide__ = True
    attempt = item.stash[ATTEMPT]
    if (
        type(attempt) is Attempt
        and attempt.own_runs
        and attempt.mode != "replay"
        and plan_for(item)
    ):
        raise UsageError(
            "This test was to have trials, but ran once. Give it the agenttrace marker, so that "
            "it is known to be traced before it starts. If it has one, another plugin ran it."
        )
