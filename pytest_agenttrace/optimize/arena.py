"""Scores candidates as cheaply as it can, and keeps the best. Every strategy works through it."""

import math
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from pytest_agenttrace.optimize.leaks import Answers
from pytest_agenttrace.optimize.ledger import Ledger
from pytest_agenttrace.optimize.rollout import (
    Case,
    Evaluate,
    Failure,
    Job,
    Prompts,
    Rollout,
    SearchStopped,
)
from pytest_agenttrace.optimize.splits import split_tests
from pytest_agenttrace.optimize.targets import MAX_PROMPT_BYTES
from pytest_agenttrace.optimize.templates import Template

# Seconds before each new try after an outage. SDKs have made their own quick tries by then.
PAUSES = (1.0, 5.0, 20.0)
# A challenger that gains nothing on this many of its rival's failures is dropped.
_FAIR_TRIAL = 4
_NOISE = 1e-9


@dataclass(eq=False)
class Candidate:
    """`dropped` says why it cannot win. `calls` is what the search had used when it was done."""

    number: int
    prompts: Prompts
    origin: str
    rollouts: dict[str, Rollout] = field(default_factory=dict)
    dropped: str | None = None
    calls: int = 0

    @property
    def length(self) -> int:
        return sum(map(len, self.prompts.values()))


class Arena:
    """`best` is the winner so far. `lead`, the best in training, is the one to improve."""

    def __init__(
        self,
        cases: Sequence[Case],
        originals: Prompts,
        evaluate: Evaluate,
        ledger: Ledger,
        on_step: Callable[["Arena"], None] = lambda arena: None,
    ) -> None:
        self.splits = split_tests(cases)
        self.weights = {case.id: case.weight for case in cases}
        self.answers = Answers(case for case in cases if case.id not in self.splits.test)
        self.ledger = ledger
        self.original = self.best = self.lead = Candidate(0, dict(originals), "original")
        self.candidates = [self.original]
        self._evaluate = evaluate
        self._on_step = on_step

    @property
    def is_solved(self) -> bool:
        rollouts = (self.best.rollouts.get(test) for test in self._open_tests)
        return all(rollout and rollout.is_perfect for rollout in rollouts)

    @property
    def validation_is_full(self) -> bool:
        return self.score(self.original, self.splits.validation) == 1

    def score(self, candidate: Candidate, tests: Sequence[str]) -> float | None:
        """The weighted mean, or None unless all the tests were run."""
        if not tests or any(test not in candidate.rollouts for test in tests):
            return None
        return self._total(candidate, tests) / sum(self.weights[test] for test in tests)

    def failures(self, candidate: Candidate) -> list[Failure]:
        runs = ((test, candidate.rollouts.get(test)) for test in self.splits.train)
        return [
            Failure(test, run.message, run.trace, run.verdict)
            for test, run in runs
            if run and not run.is_perfect
        ]

    def enter(self, changes: Prompts, origin: str) -> Candidate:
        """The candidate with these texts, which is `dropped` at once if they may not be used."""
        prompts = self.lead.prompts | changes
        for candidate in self.candidates:
            if all(
                prompts[name].strip() == text.strip() for name, text in candidate.prompts.items()
            ):
                return candidate
        candidate = Candidate(len(self.candidates), prompts, origin, calls=len(self.ledger.replies))
        candidate.dropped = self._objection(prompts)
        self.candidates.append(candidate)
        return candidate

    def challenge(self, changes: Prompts, origin: str, *, ties: bool = False) -> bool:
        """Whether the texts became the lead or the best. With `ties`, a draw is validated."""
        known = len(self.candidates)
        candidate = self.enter(changes, origin)
        if candidate.number < known or candidate.dropped:
            return False
        lead = self.lead
        gain = self._duel(candidate, lead, self.splits.train, patience=_FAIR_TRIAL, ties=ties)
        if gain is None:
            candidate.dropped = f"no better than candidate {lead.number} on the training tests"
            return False
        if gain > _NOISE:
            self.lead = candidate
        return self.validate(candidate) or self.lead is candidate

    def validate(self, candidate: Candidate) -> bool:
        """Crowns the candidate if it is the best on validation and breaks no test that passed."""
        best, tests = self.best, self.splits.validation
        if candidate is best or candidate.dropped:
            return False
        passed_before = [test for test in self._open_tests if self.original.rollouts[test].passed]
        with closing(self.run(candidate, passed_before)) as runs:
            broken = next((test for test, rollout in runs if not rollout.passed), None)
        if broken:
            candidate.dropped = f"it breaks {broken}"
            return False
        if self._duel(candidate, best, tests, ties=self._wins_a_tie(candidate)) is None:
            candidate.dropped = f"no better than candidate {best.number} on the validation tests"
            return False
        self.best = candidate
        self.complete(candidate, self.splits.train)
        if self._total(candidate, self.splits.train) >= self._total(self.lead, self.splits.train):
            self.lead = candidate
        return True

    def complete(self, candidate: Candidate, tests: Iterable[str]) -> list[Rollout]:
        return [rollout for _, rollout in self.run(candidate, tests)]

    def run(self, candidate: Candidate, tests: Iterable[str]) -> Generator[tuple[str, Rollout]]:
        """Each test's rollout, those already made first. Stop reading, and no more are made."""
        tests = list(tests)
        new = [test for test in tests if test not in candidate.rollouts]
        yield from [(test, candidate.rollouts[test]) for test in tests if test not in new]
        if candidate is self.original or set(tests) & set(self.splits.test):
            self.ledger.reserve = 0
        else:
            self._hold_reserve()
        jobs = [self._job(test, candidate.prompts) for test in new]
        with closing(self._rollouts(jobs)) as rollouts:
            for test, rollout in zip(new, rollouts, strict=True):
                candidate.rollouts[test] = rollout
                if test not in self.splits.test:
                    candidate.calls = len(self.ledger.replies)
                    self.answers.see(test, rollout)
                yield test, rollout

    def coached(self, test: str, prompts: Prompts, plan: Sequence[str]) -> Rollout:
        """A training test, with the agent told each tool to call. It counts toward no score."""
        self._hold_reserve()
        job = Job(test, self._changed(prompts), self.ledger.ceiling, coach=tuple(plan))
        [rollout] = self._rollouts([job])
        self.answers.see(test, rollout)
        return rollout

    def probed(self, tests: Sequence[str]) -> list[Rollout]:
        """The original's runs again, past their failed assertions. No call is paid for."""
        return list(self._rollouts([Job(test, {}, 0, probe=True) for test in tests]))

    @property
    def _open_tests(self) -> list[str]:
        return self.splits.train + self.splits.validation

    def _total(self, candidate: Candidate, tests: Iterable[str]) -> float:
        return math.fsum(candidate.rollouts[test].score * self.weights[test] for test in tests)

    def _wins_a_tie(self, candidate: Candidate) -> bool:
        """The shorter does. But if validation has no room for a gain, training decides first."""
        if self.validation_is_full:
            train = self.splits.train
            self.complete(candidate, train)
            gain = self._total(candidate, train) - self._total(self.best, train)
            if abs(gain) > _NOISE:
                return gain > 0
        return self.best is not self.original and candidate.length < self.best.length

    def _duel(
        self,
        challenger: Candidate,
        rival: Candidate,
        tests: Sequence[str],
        *,
        ties: bool,
        patience: int | None = None,
    ) -> float | None:
        """The challenger's margin, or None as soon as it has lost. The rival's worst come first."""
        room = {test: (1 - rival.rollouts[test].score) * self.weights[test] for test in tests}
        within_reach, margin = math.fsum(room.values()), 0.0
        needed = -_NOISE if ties else _NOISE
        if within_reach < needed:
            return None
        with closing(self.run(challenger, sorted(tests, key=lambda t: room[t] == 0))) as runs:
            for number, (test, rollout) in enumerate(runs, 1):
                margin += (rollout.score - rival.rollouts[test].score) * self.weights[test]
                within_reach -= room[test]
                if margin + within_reach < needed or (number == patience and margin < needed):
                    return None
        return margin

    def _objection(self, prompts: Prompts) -> str | None:
        for name, text in self._changed(prompts).items():
            if not text.strip():
                return f"{name} is empty"
            if len(text) > MAX_PROMPT_BYTES:
                return f"{name} is longer than {MAX_PROMPT_BYTES >> 20} MB"
            if damage := Template(self.original.prompts[name]).damage_in(text):
                return damage
            for answer, test in self.answers.found_in(text):
                return f"it holds {answer!r}, an answer of {test}"
        return None

    def _changed(self, prompts: Prompts) -> Prompts:
        return {name: text for name, text in prompts.items() if text != self.original.prompts[name]}

    def _job(self, test: str, prompts: Prompts) -> Job:
        return Job(test, self._changed(prompts), self.ledger.ceiling)

    def _hold_reserve(self) -> None:
        """Enough to run the original and the dearest contender on the held-out tests."""
        before, *others = (_calls_per_test(c) for c in (self.original, self.best, self.lead))
        after = max(*others, before + 1)
        self.ledger.reserve = math.ceil(len(self.splits.test) * (before + after) * 1.15)

    def _rollouts(self, jobs: Sequence[Job]) -> Generator[Rollout]:
        with closing(self._evaluate(jobs)) as rollouts:
            for job in jobs:
                self.ledger.check()
                rollout = self._settled(job, next(rollouts))
                self.ledger.charge(rollout.replies)
                self._on_step(self)
                yield rollout

    def _settled(self, job: Job, rollout: Rollout) -> Rollout:
        """A rollout that says something of its candidate. Trouble is never a score."""
        for pause in PAUSES:
            if rollout.trouble != "outage":
                break
            time.sleep(pause)
            [rollout] = self._evaluate([job])
        if rollout.trouble is None or job.probe:
            return rollout
        if rollout.trouble == "budget":
            raise self.ledger.exhausted()
        raise SearchStopped(rollout.trouble, f"{job.test}: {rollout.message}")


def _calls_per_test(candidate: Candidate) -> float:
    counts = [len(rollout.replies) for rollout in candidate.rollouts.values()]
    return sum(counts) / max(len(counts), 1)
