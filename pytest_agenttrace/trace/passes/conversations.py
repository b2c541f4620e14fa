"""Link each round to the one whose conversation it carries on, and read the results it brings.

Only the end of a request is read: the model's last reply and what follows it. Calls further back
were met in an earlier round, or belong to a preloaded history.
"""

import math
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from pytest_agenttrace.trace.messages import AskedCall, Message, ModelRequest, ToolReply
from pytest_agenttrace.trace.passes.drafts import Call, Round
from pytest_agenttrace.trace.passes.fingerprints import Fingerprints
from pytest_agenttrace.trace.values import parse_args


@dataclass(slots=True)
class _Ending:
    """The end of a request. `before` is the fingerprint of all up to the model's last reply."""

    echo: list[Message] = field(default_factory=list)
    results: list[ToolReply] = field(default_factory=list)
    user_text: str | None = None
    before: int | None = None


def link_conversations(rounds: list[Round], fingerprints: Fingerprints) -> None:
    earlier: dict[Hashable, list[Round]] = defaultdict(list)
    for round_ in rounds:
        _add_asked_calls(round_)
        conversation = None
        if request := round_.request:
            conversation = fingerprints.of(request)
            ending = _read_ending(fingerprints.backwards(request))
            round_.user_text = ending.user_text
            round_.previous = _find(earlier, _keys_sought(round_, request, conversation, ending))
            if round_.previous:
                _carry_on(round_.previous, round_, ending, fingerprints.backwards(request))
        for key in _keys_offered(round_, conversation):
            earlier[key].append(round_)


def _add_asked_calls(round_: Round) -> None:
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
    if round_.reply.results:
        _tell([call for call in round_.calls if call.run_by_provider], round_.reply.results)


def _read_ending(backwards: Iterator[tuple[Message, int]]) -> _Ending:
    ending = _Ending()
    for message, before in backwards:
        if message.role == "assistant":
            ending.echo.append(message)
            ending.before = before
        elif ending.echo:
            break
        else:
            ending.results += reversed(message.results)
            spoke = message.role == "user" and (message.text or not message.results)
            if spoke and ending.user_text is None:
                ending.user_text = message.text
    ending.results.reverse()
    return ending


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
    round_: Round, request: ModelRequest, conversation: int, ending: _Ending
) -> Iterator[Hashable]:
    """The surest first. Agents trim their history, rewrite ids and retell replies as text."""
    yield "response", request.previous_response_id
    calls = [call for message in ending.echo for call in message.calls]
    if calls:
        yield round_.scope, request.system, ending.before, tuple(calls)
    marks = _marks(calls, "".join(message.text for message in reversed(ending.echo)))
    marks += [("call", result.call_id) for result in ending.results[:1]]
    marks += [("tool", call.name) for call in calls[:1]]
    for mark in marks:
        yield ending.before, mark
    yield "failed", conversation
    yield from marks
    yield ending.before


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
    previous: Round, round_: Round, ending: _Ending, backwards: Iterator[tuple[Message, int]]
) -> None:
    if previous.next:
        return
    waiting = [call for call in previous.calls if not call.run_by_provider]
    echoed = sum(len(message.calls) for message in ending.echo)
    if waiting and echoed and not ending.results:
        return  # A tool that shows the conversation so far to a model of its own.
    previous.next = round_
    previous.got_unexplained_results = bool(ending.results and ending.echo and not previous.calls)
    for call in previous.calls:
        call.end = round_.start
    interleaved = 0 < echoed < len(waiting)
    _tell(waiting, _interleaved_results(waiting, backwards) if interleaved else ending.results)


def _interleaved_results(
    calls: list[Call], backwards: Iterator[tuple[Message, int]]
) -> list[ToolReply]:
    """Some agents retell parallel calls as one pair of messages for each."""
    ids = {call.id for call in calls}
    results: list[ToolReply] = []
    pending: list[ToolReply] = []
    untold = len(calls)
    for message, _ in backwards:
        pending += reversed(message.results)
        if message.role == "assistant":
            if untold <= 0 or not message.calls or message.calls[0].id not in ids:
                break
            untold -= len(message.calls)
            results += pending
            pending = []
    return results[::-1]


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
