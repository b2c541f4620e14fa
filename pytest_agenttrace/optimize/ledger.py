"""Counts the model calls of a search against its budget."""

from collections.abc import Callable, Iterable

from pytest_agenttrace.optimize.rollout import SearchStopped


class Ledger:
    """Stored replies count too, so that the same command stops in the same place, for free.

    With `resume` only new calls count. A replay has no budget, and stops at `last_step`.
    `reserve` is held back for the held-out tests.
    """

    def __init__(
        self,
        budget: int,
        sent: Callable[[], int],
        *,
        resume: bool = False,
        replay: bool = False,
        last_step: int | None = None,
    ) -> None:
        self.budget = budget
        self.sent = sent
        self.reserve = 0
        self.steps = 0
        self.last_step = last_step
        self.replies: dict[str, None] = {}
        self._counts_stored = not (resume or replay)

    @property
    def ceiling(self) -> int:
        return max(self.budget - self.reserve, 0)

    @property
    def spent(self) -> int:
        return max(self.sent(), len(self.replies)) if self._counts_stored else self.sent()

    def check(self) -> None:
        """Before each step: a rollout, or a question to the rewriting model."""
        if self.steps == self.last_step:
            raise self.exhausted()

    def charge(self, replies: Iterable[str]) -> None:
        new = {name: None for name in replies if name not in self.replies}
        if new and self._counts_stored and len(self.replies) + len(new) > self.ceiling:
            raise self.exhausted()
        self.replies |= new
        self.steps += 1

    def exhausted(self) -> SearchStopped:
        kept = (
            f"the held-out tests need about {self.reserve} calls, so the budget has none to spare"
        )
        return SearchStopped("budget", kept if self.reserve else "the budget is spent")
