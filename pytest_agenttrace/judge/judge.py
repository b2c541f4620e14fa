"""The object behind the `agent_judge` fixture."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median_low

from pytest_agenttrace.errors import MissingEvidence, UsageError
from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.judge.ballot import Ask, Ballot
from pytest_agenttrace.judge.brief import Brief
from pytest_agenttrace.judge.checks import FactChecks, Functions
from pytest_agenttrace.judge.facts import Fact, grounding_facts
from pytest_agenttrace.judge.models import Json, Model, ModelChoice, choose_model
from pytest_agenttrace.judge.rubric import GROUNDING, read_rubric
from pytest_agenttrace.judge.verdict import Verdict
from pytest_agenttrace.recording.recorder import muted
from pytest_agenttrace.trace.model import Trace

RubricSource = str | os.PathLike[str] | None

# Marks a recorded request whose model the test named, as against the option or the setting.
NAMED_BY_TEST = "named_by_test"
_MOST_VOTES = 25


@dataclass(frozen=True)
class Judge:
    """Asks a model about a run. `verdicts` holds all that it has decided in this test."""

    _model: Callable[[], Model]
    _ask: Ask = field(default=lambda request, send: send(), repr=False)
    _rubric_folders: tuple[Path, ...] = field(default=(), repr=False)
    _volatile_tools: Collection[str] = field(default=(), repr=False)
    _max_chars: int = field(default=24_000, repr=False)
    verdicts: list[Verdict] = field(default_factory=list, repr=False)

    def using(self, model: ModelChoice | None = None, *, max_chars: int | None = None) -> "Judge":
        """This judge with another model, or with another limit on the length of a run."""
        judge = self
        if model is not None:
            chosen = choose_model(model)
            judge = replace(judge, _model=lambda: chosen, _ask=partial(_as_named, self._ask))
        if max_chars is not None:
            judge = replace(judge, _max_chars=_checked("max_chars", max_chars, 500, 10**8))
        return judge

    def score(
        self,
        trace: TraceView | Trace,
        rubric: RubricSource = None,
        *,
        ideal: str | None = None,
        guidance: str | None = None,
        votes: int = 1,
        tools: Functions = (),
        facts: bool = True,
    ) -> Verdict:
        """Score the run from 1 to 5. With no rubric, for how well its tools back its answer."""
        __tracebackhide__ = True
        run = _trace_of(trace)
        chosen = read_rubric(rubric, self._rubric_folders)
        found = _facts(run, needed=chosen is GROUNDING) if facts else []
        brief = Brief.for_rubric(chosen, ideal, guidance, found)
        verdict = self._decide(chosen.name, run, brief, votes, tools)
        # Facts bind our own rubric only: what a user's rubric makes of them is its business.
        if chosen is GROUNDING and found and verdict.score:
            cap = min(found, key=lambda fact: fact.at_most)
            if verdict.score > cap.at_most:
                verdict = replace(verdict, score=cap.at_most, overruled=cap.text)
        self.verdicts.append(verdict)
        return verdict

    def assert_score(
        self,
        trace: TraceView | Trace,
        rubric: RubricSource = None,
        *,
        at_least: int = 4,
        ideal: str | None = None,
        guidance: str | None = None,
        votes: int = 1,
        tools: Functions = (),
        facts: bool = True,
    ) -> Verdict:
        __tracebackhide__ = True
        _checked("at_least", at_least, 1, 5)
        verdict = self.score(
            trace, rubric, ideal=ideal, guidance=guidance, votes=votes, tools=tools, facts=facts
        )
        verdict = self.verdicts[-1] = replace(verdict, passed=(verdict.score or 0) >= at_least)
        _settle(trace, [verdict], f"expected a score of at least {at_least}, got {verdict.score}")
        return verdict

    def assert_that(
        self,
        trace: TraceView | Trace,
        *statements: str,
        guidance: str | None = None,
        votes: int = 1,
        tools: Functions = (),
        facts: bool = True,
    ) -> list[Verdict]:
        """Each statement is judged on its own, and all must hold."""
        __tracebackhide__ = True
        if not statements or not all(isinstance(s, str) and s.strip() for s in statements):
            raise UsageError("assert_that takes one or more statements, each as its own string.")
        run = _trace_of(trace)
        found = _facts(run, needed=False) if facts else []
        verdicts = []
        for statement in statements:
            brief = Brief.for_statement(statement, guidance, found)
            verdict = self._decide(statement, run, brief, votes, tools)
            verdicts.append(replace(verdict, score=None, passed=bool(verdict.score)))
            self.verdicts.append(verdicts[-1])
        failed = sum(not verdict.passed for verdict in verdicts)
        _settle(trace, verdicts, f"the judge rejected {failed} of {len(verdicts)} statements")
        return verdicts

    def _decide(
        self, subject: str, trace: Trace, brief: Brief, votes: int, tools: Functions
    ) -> Verdict:
        """The middle vote decides. A tie goes against the agent."""
        __tracebackhide__ = True
        _checked("votes", votes, 1, _MOST_VOTES)
        questions = brief.questions(trace, self._max_chars, self._volatile_tools)
        model, checks = self._model(), FactChecks(tools)
        ballots = (Ballot(model, self._ask, checks, number) for number in range(1, votes + 1))
        with muted():
            cast = tuple(min(map(b.vote, questions), key=lambda vote: vote.value) for b in ballots)
        middle = median_low(vote.value for vote in cast)
        reasoning = next(vote.reasoning for vote in cast if vote.value == middle)
        return Verdict(subject, model.name, reasoning, cast, score=middle)


def _as_named(ask: Ask, request: Json, send: Callable[[], Json]) -> Json:
    __tracebackhide__ = True
    return ask(request | {NAMED_BY_TEST: True}, send)


def _trace_of(trace: object) -> Trace:
    if isinstance(trace, TraceView):
        return trace.trace
    if not isinstance(trace, Trace):
        raise UsageError(f"The judge takes a trace first, not {type(trace).__name__}.")
    return trace


def _facts(trace: Trace, *, needed: bool) -> list[Fact]:
    __tracebackhide__ = True
    try:
        return grounding_facts(trace)
    except MissingEvidence:
        if needed:
            raise
        return []


def _settle(trace: TraceView | Trace, verdicts: list[Verdict], failure: str) -> None:
    __tracebackhide__ = True
    if isinstance(trace, TraceView):
        trace.log.passed += sum(map(bool, verdicts))
        trace.log.failed += sum(not verdict for verdict in verdicts)
    if not all(verdicts):
        raise AssertionError("\n".join([failure, *map(str, verdicts)]))


def _checked(name: str, value: int, lowest: int, highest: int) -> int:
    if type(value) is not int or not lowest <= value <= highest:
        raise UsageError(
            f"{name} must be a whole number from {lowest} to {highest}, not {value!r}."
        )
    return value
