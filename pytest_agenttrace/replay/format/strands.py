"""A stream's texts, each put together from its chunks, so that a split secret is still found."""

from collections import defaultdict
from typing import Any

from pytest_agenttrace.redaction import placeholder, secret_spans
from pytest_agenttrace.replay.format.folding import Path, holder_of, leaves

# Repeated whole in each event. Joined up, they would spell text that nobody sent.
_LABELS = frozenset(
    {"id", "item_id", "responseId", "model", "modelVersion", "object", "role", "type"}
    | {"system_fingerprint", "service_tier", "created_at", "createTime"}
)
_POSITIONS = ("index", "output_index", "content_index", "contentBlockIndex")


def strands(events: list[dict[str, Any]]) -> dict[Path, list[tuple[Any, str | int]]]:
    """For each text, where its chunks are: `holder[step]`. Parallel tool calls are kept apart."""
    found = defaultdict(list)
    for event in events:
        for path, value in leaves(event):
            if isinstance(value, str) and path[0] in {"data", "text"} and path[-1] not in _LABELS:
                found[_strand(event, path)].append((holder_of(event, path), path[-1]))
    return found


def redact_strands(events: list[dict[str, Any]]) -> None:
    """Puts each placeholder in the chunk where its secret began, and cuts the rest out."""
    for places in strands(events).values():
        text = "".join(holder[step] for holder, step in places)
        spans = secret_spans(text)[::-1]
        position = end = 0
        for holder, step in places if spans else ():
            end += len(holder[step])
            parts = []
            while spans and spans[-1][0] < end:
                start, stop = spans.pop()
                parts += [text[position:start], placeholder(text[start:stop])]
                position = stop
            holder[step] = "".join([*parts, text[position:end]])
            position = max(position, end)


def _strand(holder: Any, path: Path) -> Path:
    names: list[str | int] = []
    for step in path:
        if isinstance(holder, dict):
            names += [*(str(holder[name]) for name in _POSITIONS if name in holder), step]
        holder = holder[step]
    return tuple(names)
