"""The options for trials. The rest is loaded only for a test that asks for them."""

import sys
from typing import Any

import pytest

from pytest_agenttrace.plugin.attempt import asks_for_trace
from pytest_agenttrace.plugin.options import option_group
from pytest_agenttrace.plugin.results import RESULTS
from pytest_agenttrace.settings import argument_type, parse_count

TIMEOUT = pytest.StashKey[Any]()


def _parse_trials(text: str) -> int:
    if not (count := parse_count(text)):
        raise ValueError("a test needs at least 1 trial.")
    return count


def _parse_rate(text: str) -> float:
    number = text.strip().removesuffix("%")
    rate = float(number) / (1 if number == text.strip() else 100)
    if not 0 < rate <= 1:
        raise ValueError(f"expected a share such as 0.9 or 90%, not {text!r}.")
    return rate


def pytest_addoption(parser: pytest.Parser) -> None:
    group = option_group(parser)
    group.addoption(
        "--agenttrace-trials",
        type=argument_type(_parse_trials),
        metavar="N",
        help="Run each test that really calls the model up to N times, with fresh fixtures.",
    )
    group.addoption(
        "--agenttrace-pass-rate",
        type=argument_type(_parse_rate),
        metavar="RATE",
        help="The rate, such as 0.9, that the trials must show, for tests whose marker sets "
        "neither trials nor pass_rate. Default: every trial must pass.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.option.agenttrace_trials or config.option.agenttrace_pass_rate:
        from pytest_agenttrace.plugin.trials.choice import check_options

        check_options(config)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Ahead of pytest-rerunfailures: a verdict that is tried again until it passes is none."""
    if not _may_have_trials(item):
        return None
    from pytest_agenttrace.plugin.trials.choice import run_with_trials

    return run_with_trials(item, nextitem) or None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """A plan that cannot work is an error in every mode, so it shows before the nightly run."""
    __tracebackhide__ = True
    if _may_have_trials(item):
        from pytest_agenttrace.plugin.trials.choice import plan_for

        plan_for(item)


def pytest_agenttrace_check(item: pytest.Item) -> None:
    __tracebackhide__ = True
    if item.config.option.agenttrace_trials or _may_have_trials(item):
        from pytest_agenttrace.plugin.trials.choice import refuse_single_run

        refuse_single_run(item)


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_timeout_set_timer(item: pytest.Item, settings: Any) -> None:
    item.stash[TIMEOUT] = settings


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    results = terminalreporter.config.stash.get(RESULTS, None)
    extras = {test: result.extras for test, result in results.by_test.items()} if results else {}
    if any("trials" in noted or "ran_once" in noted for noted in extras.values()):
        from pytest_agenttrace.plugin.trials.summary import write_summary

        write_summary(terminalreporter, extras)


def _may_have_trials(item: pytest.Item) -> bool:
    if item.config.option.agenttrace_trials:
        # Which tests will enter a capture() does not show beforehand.
        return asks_for_trace(item) or "pytest_agenttrace.plugin.capture" in sys.modules
    marks = item.iter_markers("agenttrace")
    return any("trials" in mark.kwargs or "pass_rate" in mark.kwargs for mark in marks)
