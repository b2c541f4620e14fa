"""Runs a test again, with fresh function-scoped fixtures, without reporting it."""

import pytest
from _pytest.runner import runtestprotocol

from pytest_agenttrace.plugin.attempt import ATTEMPT, Attempt


def run_unreported(attempt: Attempt) -> list[pytest.TestReport]:
    """The reports of each phase. Fixtures of wider scope stay set up for the next attempt."""
    item = attempt.item
    item.stash[ATTEMPT] = attempt
    # pytest tears down whatever the next node does not need, and the parent needs all the rest.
    return runtestprotocol(item, log=False, nextitem=item.parent)  # type: ignore[arg-type]
