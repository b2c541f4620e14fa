"""One round for each model call, however many layers traced it and however often it was retried."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from pytest_agenttrace.trace.messages import ModelReply
from pytest_agenttrace.trace.passes.ancestry import Ancestry
from pytest_agenttrace.trace.passes.drafts import Round, end_of
from pytest_agenttrace.trace.passes.fingerprints import Fingerprints
from pytest_agenttrace.trace.passes.sweep import Sweep
from pytest_agenttrace.trace.records import ModelRecord
from pytest_agenttrace.trace.values import first

Mark = Callable[[ModelReply], Hashable]

# What two records of one reply have in common. Gateways and frameworks rewrite each of these
# at times, so agreement counts for more than disagreement does: (mark, for, against).
_IDS: list[tuple[Mark, int, int]] = [
    (lambda reply: reply.id, 8, 0),
    (lambda reply: tuple(call.id for call in reply.calls if call.id), 8, 1),
]
_CONTENT: list[tuple[Mark, int, int]] = [
    (lambda reply: reply.text.strip(), 2, 1),
    (lambda reply: reply.output_tokens, 1, 1),
    (lambda reply: tuple(call.name for call in reply.calls), 2, 2),
]
_ONE_DISAGREEMENT = -1


def find_rounds(ancestry: Ancestry, fingerprints: Fingerprints) -> list[Round]:
    records = [record for record in ancestry.records if isinstance(record, ModelRecord)]
    rounds = _merge_nested(_without_retried(records, fingerprints), ancestry)
    if len({frozenset(_sources(round_)) for round_ in rounds}) > 1:
        for mark, _, _ in _IDS:
            rounds = _merge_apart(rounds, mark, is_id=True)
        for mark in (*(mark for mark, _, _ in _CONTENT), lambda reply: True):
            rounds = _merge_apart(rounds, mark, is_id=False)
    for number, round_ in enumerate(rounds, 1):
        round_.number = number
        _settle(round_, ancestry)
    return rounds


def round_of(record: ModelRecord) -> Round:
    return Round(
        layers=[record],
        start=record.start,
        end=end_of(record),
        request=record.request,
        reply=record.reply if record.calls_recorded else None,
        error=record.failure,
    )


def came_to_nothing(record: ModelRecord) -> bool:
    reply = record.reply
    return bool(record.failure) and not (reply and (reply.calls or reply.output_tokens))


def _without_retried(records: list[ModelRecord], fingerprints: Fingerprints) -> list[ModelRecord]:
    """Failed attempts are never replayed, so counting them would make a replay differ."""
    failed: dict[Hashable, list[ModelRecord]] = defaultdict(list)
    retried = set()
    for record in records:
        request = record.request
        if not (failed or record.failure) or not request or not fingerprints.of(request):
            continue
        attempts = failed[record.layer, request.model, request.system, fingerprints.of(request)]
        if attempts and end_of(attempts[-1]) <= record.start:
            retried.add(attempts.pop())
        if came_to_nothing(record):
            attempts.append(record)
    return [record for record in records if record not in retried]


def _merge_nested(records: list[ModelRecord], ancestry: Ancestry) -> list[Round]:
    rounds: dict[ModelRecord, Round] = {}
    inside: dict[ModelRecord, list[Round]] = defaultdict(list)
    for record in sorted(records, key=ancestry.depth.__getitem__, reverse=True):
        held = inside.pop(record, [])
        # A span around several model calls is none itself, and its tokens are their sum.
        if len(held) == 1:
            held[0].layers.append(record)
        elif not held and not record.secondhand:
            held = [rounds.setdefault(record, round_of(record))]
        outer = ancestry.outer_model[record]
        if outer and record.start <= end_of(outer):
            inside[outer] += held[:2]
    for round_ in rounds.values():
        firsthand = [layer for layer in round_.layers if not layer.secondhand]
        round_.start, round_.end = firsthand[-1].start, end_of(firsthand[-1])
    in_order = (rounds[record] for record in records if record in rounds)
    return sorted(in_order, key=lambda round_: round_.start)


def _merge_apart(rounds: list[Round], mark: Mark, *, is_id: bool) -> list[Round]:
    """Join the layers that lost their parent: those with the same mark, at the same time."""
    keys = {round_: _marked(round_, mark) for round_ in rounds}
    uses = Counter((source, keys[round_]) for round_ in rounds for source in _sources(round_))
    every_source = {source for source, _ in uses}
    repeated = {key for (_, key), count in uses.items() if count > 1}
    waiting: Sweep[Round] = Sweep()
    kept = []
    for round_ in rounds:
        key, sources = keys[round_], _sources(round_)
        if key is None or sources == every_source:
            kept.append(round_)
            continue
        others = (each for each in waiting.at(round_.start, key) if not sources & _sources(each))
        if twin := _likeliest(round_, list(others)):
            twin.layers[:0] = round_.layers
            if _sources(twin) == every_source:
                waiting.remove(twin, key)
            continue
        kept.append(round_)
        if is_id and key not in repeated:
            waiting.add(round_, key, math.inf)
        elif not round_.layers[-1].from_wire:
            # A request is sent after its span opens, so it never waits for one.
            waiting.add(round_, key, round_.end)
    return kept


def _likeliest(round_: Round, others: list[Round]) -> Round | None:
    scores = {other: _likeness(round_, other) for other in others}
    likely = [other for other in others if scores[other] >= _ONE_DISAGREEMENT]
    return max(likely, key=lambda each: (scores[each], -abs(each.end - round_.end)), default=None)


def _likeness(one: Round, other: Round) -> int:
    score = 0
    for mark, agreeing, disagreeing in (*_IDS, *_CONTENT):
        ours, theirs = _marked(one, mark), _marked(other, mark)
        if ours and theirs:
            score += agreeing if ours == theirs else -disagreeing
    return score


def _marked(round_: Round, mark: Mark) -> Hashable:
    return first(mark(layer.reply or ModelReply()) or None for layer in round_.layers)


def _sources(round_: Round) -> set[str]:
    return {layer.layer for layer in round_.layers if not layer.secondhand}


def _settle(round_: Round, ancestry: Ancestry) -> None:
    layers = round_.layers
    if len(layers) > 1:
        layers.sort(key=lambda layer: (not layer.from_wire, layer.secondhand))
        requests = [layer.request for layer in layers if layer.request]
        round_.request = first(each for each in requests if each.messages or each.earlier)
        round_.request = round_.request or first(requests)
        round_.reply = first(layer.reply for layer in layers if layer.calls_recorded)
        witnesses = layers[:1] if layers[0].from_wire else layers
        round_.error = first(layer.failure for layer in witnesses if not layer.secondhand)
    round_.end = end_of(layers[0])
    scopes = filter(None, (ancestry.scope[layer] for layer in layers))
    round_.scope = max(scopes, key=lambda scope: scope.start, default=None)
