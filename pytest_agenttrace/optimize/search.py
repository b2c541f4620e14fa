"""One search, from the original's scores to the winner's on the held-out tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.baseline import leave_out_idle_tests, run_original
from pytest_agenttrace.optimize.composer import Composer
from pytest_agenttrace.optimize.reflection import Ask
from pytest_agenttrace.optimize.rollout import Failure, Prompts, SearchStopped
from pytest_agenttrace.optimize.structural import structural
from pytest_agenttrace.optimize.tournament import tournament

Propose = Callable[[Prompts, list[Failure]], object]

# A proposal that is a repeat, or is refused unseen, costs nothing, so no budget would end these.
_MOST_FREE_PROPOSALS = 20


@dataclass
class Search:
    """`stopped` is what cut it short, if anything. `last_step` is where the budget did."""

    arena: Arena
    targets: Sequence[str]
    strategy: str = "auto"
    ask: Ask | None = None
    propose: Propose | None = None
    stopped: SearchStopped | KeyboardInterrupt | None = None
    last_step: int | None = None

    def run(self) -> None:
        arena = self.arena
        try:
            run_original(arena, self.targets)
            try:
                self.improve()
            except SearchStopped as stop:
                if stop.trouble != "budget":
                    raise
                self.stopped, self.last_step = stop, arena.ledger.steps
            arena.ledger.last_step = None
            if arena.best is not arena.original:
                arena.complete(arena.original, arena.splits.test)
                leave_out_idle_tests(arena)
                arena.complete(arena.best, arena.splits.test)
        except (SearchStopped, KeyboardInterrupt) as stop:
            self.stopped = stop

    def improve(self) -> None:
        arena = self.arena
        if self.propose:
            self._follow(self.propose)
            return
        names = ["structural", "reflective", "tournament"]
        while True:
            best = arena.best
            for name in names if self.strategy == "auto" else [self.strategy]:
                if not arena.is_solved:
                    self._use(name)
            # Only a model has anything new to say of a prompt that the others have been over.
            if self.strategy != "auto" or not self.ask or arena.best is best:
                return
            names = names[-2:]

    @cached_property
    def _composer(self) -> Composer:
        return Composer(self.arena)

    def _use(self, strategy: str) -> None:
        if strategy == "structural":
            structural(self.arena, self._composer)
        elif strategy == "tournament":
            tournament(self.arena, self._composer, self.ask)
        elif self.ask:
            from pytest_agenttrace.optimize.reflective import reflective

            reflective(self.arena, self.ask)

    def _follow(self, propose: Propose) -> None:
        arena, free = self.arena, 0
        while free < _MOST_FREE_PROPOSALS:
            try:
                proposal = propose(dict(arena.lead.prompts), arena.failures(arena.lead))
                if proposal is None:
                    return
                changes = self._checked(proposal)
            except Exception as error:
                raise SearchStopped(
                    "fatal", f"pytest_agenttrace_propose failed: {error!r}"
                ) from None
            used = len(arena.ledger.replies)
            arena.challenge(changes, "pytest_agenttrace_propose", ties=True)
            free = free + 1 if len(arena.ledger.replies) == used else 0

    def _checked(self, proposal: object) -> Prompts:
        if not (isinstance(proposal, dict) and all(isinstance(t, str) for t in proposal.values())):
            raise UsageError("it must return a dict of target to text, or None when it is done")
        for name in proposal.keys() - set(self.targets):
            hint = did_you_mean(str(name), self.targets)
            raise UsageError(f"{name!r} is not one of {', '.join(self.targets)}.{hint}")
        return proposal
