"""Link each round to the one whose conversation it carries on, and read the results it brings.

Only the end of a request is read: the model's last reply and what follows it. Calls further back
were met in an earlier round, or belong to a preloaded history.
"""

import math
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

from pytest_agenttrace.trace.messages import AskedCall, Message, ModelRequest, ToolReply
from pytest_agenttrace.trace.passes.drafts import Call, Round
from pytest_agenttrace.trace.passes.fingerprints import Fingerprints
from pytest_agenttrace.trace.passes.tails import Tail, interleaved_results, read_tail
from pytest_agenttrace.trace.values import parse_args

# How many messages a request is searched for the last round that was not lost.
_MAX_LOOK_BACK = 32


def link_conversations(rounds: list[Round], fingerprints: Fingerprints) -> None:
    earlier: dict[Hashable, list[Round]] = defaultdict(list)
    unanswered: dict[str | None, Call] = {}
    for round_ in rounds:
        _add_asked_calls(round_, unanswered)
        conversation = None
        if request := round_.request:
            conversation = fingerprints.of(request)
            _link(round_, request, earlier, fingerprints)
        for key in _keys_offered(round_, conversation):
            earlier[key].append(round_)


def _link(
    round_: Round,
    request: ModelRequest,
    earlier: dict[Hashable, list[Round]],
    fingerprints: Fingerprints,
) -> None:
    conversation = fingerprints.of(request)
    # A final assistant message that no model wrote is a prefill. The real end is before it.
    for skipped in (0, 1):
        tail = read_tail(islice(fingerprints.backwards(request), skipped, None))
        round_.user_text = tail.user_text
        round_.previous = _find(earlier, _keys_sought(round_, request, conversation, tail))
        if round_.previous:
            backwards = islice(fingerprints.backwards(request), skipped, None)
            _carry_on(round_.previous, round_, tail, backwards)
        elif tail.echo and not round_.layers[0].from_wire:
            _look_back(round_, tail, earlier, fingerprints.backwards(request))
        if round_.previous or tail.results or tail.user_text is not None:
            return


def _look_back(
    round_: Round,
    tail: Tail,
    earlier: dict[Hashable, list[Round]],
    backwards: Iterator[tuple[Message, int]],
) -> None:
    """No round gave the request's last reply. One may have given a reply further back."""
    passed: list[str] = []
    for message, before in islice(backwards, _MAX_LOOK_BACK):
        if message.role == "assistant":
            keys = ((before, mark) for mark in _marks(message.calls, message.text))
            if (found := _find(earlier, keys)) and found.next is None:
                round_.resumes, round_.unexplained = found, tuple(passed)
                return
            passed += [call.name for call in message.calls]
    if tail.results and tail.user_text is None:
        round_.unexplained = tuple(call.name for message in tail.echo for call in message.calls)


def _add_asked_calls(round_: Round, unanswered: dict[str | None, Call]) -> None:
    """A provider answers its own call in a later reply if it paused, or waited for the agent."""
    if round_.reply is None:
        return
    round_.calls = [
        Call(
            name=asked.name,
            args=None if asked.raw_args is None else parse_args(asked.raw_args),
            asked=asked,
            round=round_,
            start=round_.start,
            end=math.inf,
        )
        for asked in round_.reply.calls
    ]
    own = [call for call in round_.calls if call.run_by_provider]
    if own or round_.reply.results:
        ids = {call.id for call in own}
        late = {result.call_id for result in round_.reply.results} - ids
        _tell(
            [unanswered.pop(id_) for id_ in late if id_ in unanswered] + own, round_.reply.results
        )
        unanswered |= {call.id: call for call in own if call.id and call.told is None}


def _marks(calls: Iterable[AskedCall], text: str) -> list[Hashable]:
    marks: list[Hashable] = [
        ("call", call.id) if call.id else ("tool", call.name) for call in calls
    ]
    return marks or ([("text", text.strip())] if text.strip() else [])


def _keys_offered(round_: Round, conversation: int | None) -> Iterator[Hashable]:
    if reply := round_.reply:
        if round_.request:
            yield round_.scope, round_.request.system, conversation, reply.calls
        for mark in dict.fromkeys(_marks(reply.calls, reply.text)):
            yield conversation, mark
            yield mark
    for layer in round_.layers:
        if layer.reply and layer.reply.id:
            yield "response", layer.reply.id
    if conversation:
        yield conversation
        if round_.error:
            yield "failed", conversation


def _keys_sought(
    round_: Round, request: ModelRequest, conversation: int, tail: Tail
) -> Iterator[Hashable]:
    """The surest first. Agents trim their history, rewrite ids and retell replies as text."""
    yield "response", request.previous_response_id
    calls = [call for message in tail.echo for call in message.calls]
    if calls:
        yield round_.scope, request.system, tail.before, tuple(calls)
    marks = _marks(calls, "".join(message.text for message in reversed(tail.echo)))
    marks += [("call", result.call_id) for result in tail.results[:1]]
    marks += [("tool", call.name) for call in calls[:1]]
    for mark in marks:
        yield tail.before, mark
    yield "failed", conversation
    yield from marks
    yield tail.before


def _find(earlier: dict[Hashable, list[Round]], keys: Iterable[Hashable]) -> Round | None:
    """The latest round that nothing has carried on yet, or else one that is being branched."""
    branched = None
    for key in keys:
        if found := earlier.get(key):
            while len(found) > 1 and found[-1].next:
                found.pop()
            if found[-1].next is None:
                return found[-1]
            branched = branched or found[-1]
    return branched


def _carry_on(
    previous: Round, round_: Round, tail: Tail, backwards: Iterator[tuple[Message, int]]
) -> None:
    if previous.next:
        return
    waiting = [call for call in previous.calls if not call.run_by_provider]
    echoed = sum(len(message.calls) for message in tail.echo)
    if waiting and echoed and not tail.results:
        return  # A tool that shows the conversation so far to a model of its own.
    previous.next = round_
    previous.got_unexplained_results = bool(tail.results and tail.echo and not previous.calls)
    for call in previous.calls:
        call.end = round_.start
    interleaved = 0 < echoed < len(waiting)
    _tell(waiting, interleaved_results(waiting, backwards) if interleaved else tail.results)


def _tell(calls: list[Call], results: Iterable[ToolReply]) -> None:
    """Pair by id, and in order where ids repeat. Without ids: by name, then by position."""
    by_id: dict[str | None, deque[Call]] = defaultdict(deque)
    for call in calls:
        by_id[call.id].append(call)
    strays = []
    for result in results:
        if result.call_id and by_id.get(result.call_id):
            by_id[result.call_id].popleft().told = result
        else:
            strays.append(result)
    if not strays:
        return
    untold = [call for call in calls if call.told is None]
    by_name: dict[str | None, deque[Call]] = defaultdict(deque)
    for call in untold:
        by_name[call.name].append(call)
    if all(result.name in by_name for result in strays):
        for result in strays:
            if by_name[result.name]:
                by_name[result.name].popleft().told = result
    elif len(strays) == len(untold):
        for call, result in zip(untold, strays, strict=True):
            call.told = result
