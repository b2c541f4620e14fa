"""The limit on live model calls in one pytest run, shared by its workers."""

from pathlib import Path

from pytest_agenttrace.errors import BudgetSpent
from pytest_agenttrace.replay.locks import locked


class LiveBudget:
    """`path` is a file of this run's own, which grows by a byte with each call."""

    def __init__(self, path: Path, limit: int) -> None:
        self.path = path
        self.limit = limit

    def spend(self) -> None:
        with locked(self.path.with_name(f"{self.path.name}.lock")), self.path.open("ab") as tally:
            if tally.tell() >= self.limit:
                raise BudgetSpent(
                    f"This run has made its {self.limit} live model calls. "
                    "Raise agenttrace_max_live_calls to allow more."
                )
            tally.write(b".")
