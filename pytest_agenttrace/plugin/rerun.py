"""Runs a test again, with fresh function-scoped fixtures, without reporting it."""

from contextlib import nullcontext

import pytest
from _pytest.runner import runtestprotocol

from pytest_agenttrace.plugin.attempt import ATTEMPT, Attempt
from pytest_agenttrace.plugin.faults import fail_with_text


def run_unreported(attempt: Attempt) -> list[pytest.TestReport]:
    """The reports of each phase. Fixtures of wider scope stay set up for the next attempt."""
    # pytest tears down whatever the next node does not need, and the parent needs the rest.
    return run_last(attempt, attempt.item.parent)  # type: ignore[arg-type]


def run_last(attempt: Attempt, nextitem: pytest.Item | None) -> list[pytest.TestReport]:
    """Also tears down, while the attempt still replays, the fixtures that `nextitem` lacks."""
    item = attempt.item
    item.stash[ATTEMPT] = attempt
    properties = list(item.user_properties)
    _forget_last_attempt(item)
    try:
        return runtestprotocol(item, log=False, nextitem=nextitem)
    finally:
        item.user_properties = properties


def leave_wider_fixtures(
    item: pytest.Item, nextitem: pytest.Item | None, teardown: pytest.TestReport
) -> None:
    """For when only its result shows an attempt to be the last. An error fails `teardown`."""
    capture = item.config.pluginmanager.get_plugin("capturemanager")
    item._report_sections.clear()
    with capture.item_capture("teardown", item) if capture else nullcontext():
        call = pytest.CallInfo.from_call(
            lambda: item.session._setupstate.teardown_exact(nextitem),
            "teardown",
            reraise=(pytest.exit.Exception, KeyboardInterrupt),
        )
    report = pytest.TestReport.from_item_and_call(item, call)
    if report.failed:
        fail_with_text(teardown, "\n".join([report.longreprtext, report.capstdout]).strip())


def _forget_last_attempt(item: pytest.Item) -> None:
    """pytest keeps on the item what it captured, and the `self` of a test in a class."""
    item._report_sections.clear()
    vars(item).pop("_excinfo", None)
    if vars(item).pop("_instance", None) is not None:
        vars(item)["_obj"] = None
