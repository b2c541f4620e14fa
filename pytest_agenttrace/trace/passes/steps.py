"""Find the round of a call that no recorded reply asks for, where the spans' structure shows it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile

from pytest_agenttrace.trace.passes.ancestry import Ancestry, is_scope
from pytest_agenttrace.trace.passes.drafts import Call, Round
from pytest_agenttrace.trace.records import Record
from pytest_agenttrace.trace.values import first

# How far above a model span and a tool span the span of their common step may be.
_STEP_HEIGHT = 3


def assign_rounds(rounds: list[Round], calls: list[Call], ancestry: Ancestry) -> None:
    unasked = [call for call in calls if call.round is None]
    if not unasked:
        return
    rounds_in: dict[Record, set[Round]] = defaultdict(set)
    for round_ in rounds:
        for layer in round_.layers:
            for step in (layer, *_steps_around(layer, ancestry)):
                rounds_in[step].add(round_)
    latest: dict[Record | None, Round] = {}
    for draft in sorted([*rounds, *unasked], key=lambda draft: draft.start):
        if isinstance(draft, Round):
            latest[draft.scope] = draft
        elif isinstance(draft, Call):
            steps = (step for layer in draft.layers for step in _steps_around(layer, ancestry))
            together = first(rounds_in.get(step) for step in steps) or set()
            before = next(iter(together)) if len(together) == 1 else latest.get(draft.scope)
            if before and before.start <= draft.start:
                if len(together) == 1 or _numbered_in_order(before, draft):
                    draft.round = before
                    before.calls.append(draft)
                before.followed_by_tool = True


def _steps_around(record: Record, ancestry: Ancestry) -> Iterator[Record]:
    return islice(
        takewhile(lambda above: not is_scope(above), ancestry.above(record)), _STEP_HEIGHT
    )


def _numbered_in_order(round_: Round, call: Call) -> bool:
    asked = first(layer.step for layer in round_.layers)
    ran = first(layer.step for layer in call.layers)
    # A visible reply that does not ask for the tool shows that the graph ran it unasked.
    return round_.reply is None and asked is not None and ran is not None and asked < ran
