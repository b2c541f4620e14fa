"""The limits on live model calls: in one test, and in a pytest run with all its workers."""

from pathlib import Path

from pytest_agenttrace.errors import BudgetSpent
from pytest_agenttrace.replay.exchange import Target
from pytest_agenttrace.replay.locks import locked
from pytest_agenttrace.trace.drawing.text import counted


class LiveBudget:
    """`path` is a file of this run's own, which grows by a byte with each call."""

    def __init__(self, path: Path, limit: int) -> None:
        self.path = path
        self.limit = limit

    def spend(self) -> None:
        __tracebackhide__ = True
        with locked(self.path.with_name(f"{self.path.name}.lock")), self.path.open("ab") as tally:
            if tally.tell() >= self.limit:
                raise BudgetSpent(
                    f"This run has made its {counted(self.limit, 'live model call')}. "
                    "Raise agenttrace_max_live_calls to allow more."
                )
            tally.write(b".")


class Allowance:
    """What one test may spend."""

    def __init__(self, limit: int, budget: LiveBudget | None) -> None:
        self._limit = limit
        self._budget = budget
        self._counted = 0

    def count(self, target: Target) -> None:
        """Against the test's limit alone."""
        __tracebackhide__ = True
        if target.costs_money and self._counted >= self._limit:
            raise BudgetSpent(
                f"The agent was stopped after {counted(self._limit, 'model call')}. If it needs "
                "more, raise max_model_calls in the agenttrace marker or the settings."
            )
        self._counted += target.costs_money

    def spend(self, target: Target) -> None:
        __tracebackhide__ = True
        self.count(target)
        if target.costs_money and self._budget:
            self._budget.spend()
