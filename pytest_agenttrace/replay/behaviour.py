"""Whether two recordings show the same behaviour, so that the file need not change.

Replies keep their real ids, because a live request may refer to one that was replayed.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pytest_agenttrace.redaction import map_leaves
from pytest_agenttrace.replay.exchange import Exchange, model_api
from pytest_agenttrace.replay.format.folding import leaves
from pytest_agenttrace.replay.format.replies import split
from pytest_agenttrace.replay.format.strands import strands
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.values import digest
from pytest_agenttrace.settings import Settings

# New in every reply. A tool's argument of such a name still counts, through the reply's calls.
_ISSUED = frozenset(
    {"id", "call_id", "item_id", "tool_use_id", "toolUseId", "responseId", "request_id"}
    | {"signature", "thoughtSignature", "thought_signature", "encrypted_content"}
    | {"previous_response_id", "system_fingerprint"}
)
# The totals are compared. The rest says what the provider happened to have cached.
_ACCOUNTS = frozenset({"usage", "usageMetadata", "avgLogprobs", "service_tier"})


def same_behaviour(old: Sequence[Exchange], new: Sequence[Exchange], settings: Settings) -> bool:
    """The order of different requests does not count: concurrent agents change it."""
    if len(old) != len(new):
        return False
    old_gists, new_gists = [_gist(each) for each in old], [_gist(each) for each in new]
    if Counter(old_gists) != Counter(new_gists):
        return False
    return _answers(old, old_gists, Keys(settings)) == _answers(new, new_gists, Keys(settings))


def _gist(exchange: Exchange) -> str:
    reply = exchange.reply
    read = reply.read_as(exchange.request.target)
    if read is None:
        return digest(str(reply.status), reply.body)
    calls = tuple(replace(call, id=None) for call in read.calls)
    results = tuple(replace(result, call_id=None) for result in read.results)
    read = replace(read, id=None, cached_tokens=0, calls=calls, results=results)
    kind, events = split(reply)
    content: list[tuple[Any, Any]] = [((), reply.body)]
    if kind == "json":
        content = leaves(events)
    elif kind:
        # Where a server cuts a stream into chunks is chance.
        joined = strands(events).items()
        content = [(path, "".join(holder[step] for holder, step in at)) for path, at in joined]
    kept = [each for each in content if _ISSUED.isdisjoint(each[0][-1:])]
    return digest(repr((read, [each for each in kept if _ACCOUNTS.isdisjoint(each[0])])))


def _answers(exchanges: Sequence[Exchange], gists: list[str], keys: Keys) -> dict[str, list[str]]:
    """The replies to each request, with every issued id renamed after the exchange it came from."""
    answers = defaultdict(list)
    names: dict[str, str] = {}
    renamed: dict[int, Any] = {}

    def rename(value: Any) -> Any:
        if id(value) not in renamed:
            renamed[id(value)] = map_leaves(value, lambda leaf: names.get(leaf, leaf))
        return renamed[id(value)]

    for exchange, gist in zip(exchanges, gists, strict=True):
        request = exchange.request
        body = {
            name: list(map(rename, value)) if name == request.talk else rename(value)
            for name, value in request.body().items()
        }
        key = keys.of_body(request.target, body)
        answers[key].append(gist)
        for number, issued in enumerate(_issued(exchange)):
            names.setdefault(issued, f"{key} {gist} {number}")
        keys.hear(exchange, names)
    return answers


def _issued(exchange: Exchange) -> list[str]:
    if model_api(exchange.request.target.api) is None:
        return []
    found = leaves(split(exchange.reply)[1])
    issued = (value for path, value in found if path[-1] in _ISSUED and isinstance(value, str))
    return list(dict.fromkeys(filter(None, issued)))
