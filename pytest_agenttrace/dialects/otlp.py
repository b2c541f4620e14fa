"""Files of OTLP/JSON: one export request, or one on each line as the Collector writes them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from pytest_agenttrace.dialects import otlp_fields
from pytest_agenttrace.dialects.documents import (
    BAD_INPUT,
    cause,
    documents,
    split_array,
    split_object,
)
from pytest_agenttrace.dialects.reading import to_record
from pytest_agenttrace.dialects.shortened import LongestValues
from pytest_agenttrace.dialects.span import Event
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.trace.passes.ancestry import Ancestry
from pytest_agenttrace.trace.records import Record

MAX_SPAN_DEPTH = 1000
MAX_NESTED_AGENTS_AND_TOOLS = 100

SpanKey = tuple[str | None, str]
Events = dict[SpanKey, list[Event]]

_SIGNALS = {"spans": "spans", "logs": "log_records"}


def read_records(path: Path | str) -> list[Record]:
    """Each span once, in an order that does not depend on the file's."""
    path = Path(path)
    logged: Events = defaultdict(list)
    records, longest = _read_spans(path, {}, None, logged)
    # Both are rare, and known only at the end of the file.
    if logged or longest.limit:
        records.clear()
        records, _ = _read_spans(path, logged, longest.limit, defaultdict(list))
    if not records:
        raise FileError(
            f"{path} holds no spans. Expected OTLP JSON, with `resourceSpans`, and not a cassette, "
            "baseline or run file. To see a test's own trace, run pytest --agenttrace-show."
        )
    records.sort(key=lambda each: (each.start, each.end or 0, each.trace_id or "", each.id))
    _check_shape(path, Ancestry(records))
    return records


def _read_spans(
    path: Path, events: Events, length_limit: int | None, logged: Events
) -> tuple[list[Record], LongestValues]:
    """Spans get their `events`. The file's log records go into `logged`."""
    found: dict[SpanKey, tuple[int, Record]] = {}
    longest = LongestValues()
    for where, signal, scope, raw in _items(path):
        if signal == "logs":
            _add_event(logged, where, raw)
            continue
        try:
            span = otlp_fields.read_span(json.loads(bytes(raw)), scope)
        except BAD_INPUT as error:
            raise FileError(f"{where} has a span that is not OTLP: {cause(error)}.") from None
        key = span.trace_id, span.id
        # Of a span that was exported twice, the fuller copy is the later one.
        if key not in found or found[key][0] < len(raw):
            if key not in found:
                longest.add(span)
            span.events = [*span.events, *events.get(key, ())]
            found[key] = len(raw), to_record(span, length_limit)
    return [record for _, record in found.values()], longest


def _items(path: Path) -> Iterator[tuple[str, str, str, msgspec.Raw]]:
    """Each span or log record, with its place in the file, its signal and its scope's name."""
    for where, document in documents(path):
        try:
            request = split_object(document)
            for signal, field in _SIGNALS.items():
                for resource in map(split_object, _listed(request, f"resource_{signal}")):
                    for group in map(split_object, _listed(resource, f"scope_{signal}")):
                        scope = json.loads(bytes(group.get("scope", b"{}"))) or {}
                        for item in _listed(group, field):
                            yield where, signal, str(scope.get("name", "")), item
        except BAD_INPUT as error:
            raise FileError(f"{where} is not OTLP JSON: {cause(error)}.") from None


def _listed(fields: dict[str, msgspec.Raw], name: str) -> list[msgspec.Raw]:
    items: Any = otlp_fields.field(fields, name)
    return [] if items is None else split_array(items) or []


def _add_event(logged: Events, where: str, raw: msgspec.Raw) -> None:
    """Some instrumentors send a span's messages as log records."""
    try:
        key, event = otlp_fields.read_log(json.loads(bytes(raw)))
    except BAD_INPUT as error:
        raise FileError(f"{where} has a log record that is not OTLP: {cause(error)}.") from None
    if event[0].startswith("gen_ai."):
        logged[key].append(event)


def _check_shape(path: Path, ancestry: Ancestry) -> None:
    if ancestry.cycle:
        raise FileError(f"{path} has a parent cycle: span {ancestry.cycle.id} is inside itself.")
    if max(ancestry.depth.values()) >= MAX_SPAN_DEPTH:
        raise FileError(f"{path} nests spans deeper than the limit of {MAX_SPAN_DEPTH:,}.")
    levels: dict[Record | None, int] = {None: -1}
    for record, scope in ancestry.scope.items():
        levels[record] = levels[scope] + 1
    if max(levels.values()) > MAX_NESTED_AGENTS_AND_TOOLS:
        raise FileError(
            f"{path} nests agents and tools deeper than the limit of {MAX_NESTED_AGENTS_AND_TOOLS}."
        )
