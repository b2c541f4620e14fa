"""Files of OTLP/JSON: one export request, or one on each line as the Collector writes them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from pytest_agenttrace.dialects import otlp_fields
from pytest_agenttrace.dialects.reading import to_record
from pytest_agenttrace.dialects.shortened import LongestValues
from pytest_agenttrace.dialects.span import Event
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.files import read_bytes
from pytest_agenttrace.trace.passes.ancestry import Ancestry
from pytest_agenttrace.trace.records import Record

MAX_SPAN_DEPTH = 1000
MAX_NESTED_AGENTS_AND_TOOLS = 100

SpanKey = tuple[str | None, str]

# A file is split into spans without being parsed: parsed whole, it takes ten times its size.
_split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_split_array = msgspec.json.Decoder(list[msgspec.Raw] | None).decode
_check = msgspec.json.Decoder(msgspec.Raw).decode
# JavaScript cuts long values in the middle of an emoji, and msgspec refuses the half that is left.
_HALF_A_PAIR = re.compile(rb"\\u(?<!\\\\u)[dD][89abAB]\w\w(?!\\u[dD][c-fC-F])")
_BAD_INPUT = (ValueError, TypeError, AttributeError, RecursionError, msgspec.DecodeError)


def read_records(path: Path | str) -> list[Record]:
    """Each span once, in an order that does not depend on the file's."""
    path = Path(path)
    content = _HALF_A_PAIR.sub(rb"\\ufffd", read_bytes(path))
    logged: dict[SpanKey, list[Event]] = defaultdict(list)
    if re.search(rb'"resource(Logs|_logs)"', content):
        for where, _, fields in _items(path, content, "logs", "log_records"):
            _add_event(logged, where, fields)
    records, longest = _read_spans(path, content, logged, None)
    if longest.limit:
        records.clear()
        records, _ = _read_spans(path, content, logged, longest.limit)
    if not records:
        raise FileError(f"{path} holds no spans. Expected OTLP JSON, with `resourceSpans`.")
    records.sort(key=lambda each: (each.start, each.end or 0, each.trace_id or "", each.id))
    _check_shape(path, Ancestry(records))
    return records


def _read_spans(
    path: Path, content: bytes, logged: dict[SpanKey, list[Event]], length_limit: int | None
) -> tuple[list[Record], LongestValues]:
    found: dict[SpanKey, tuple[int, Record]] = {}
    longest = LongestValues()
    for where, scope, raw in _items(path, content, "spans", "spans"):
        try:
            span = otlp_fields.read_span(json.loads(bytes(raw)), scope)
        except _BAD_INPUT as error:
            raise FileError(f"{where} has a span that is not OTLP: {_cause(error)}.") from None
        key = span.trace_id, span.id
        # Of a span that was exported twice, the fuller copy is the later one.
        if key not in found or found[key][0] < len(raw):
            if key not in found:
                longest.add(span)
            span.events = [*span.events, *logged.get(key, ())]
            found[key] = len(raw), to_record(span, length_limit)
    return [record for _, record in found.values()], longest


def _items(
    path: Path, content: bytes, signal: str, field: str
) -> Iterator[tuple[str, str, msgspec.Raw]]:
    """Each span or log record, with its place in the file and its scope's name."""
    for where, document in _documents(path, content):
        try:
            for resource in _listed(_split_object(document), f"resource_{signal}"):
                for group in map(
                    _split_object, _listed(_split_object(resource), f"scope_{signal}")
                ):
                    scope = json.loads(bytes(group.get("scope", b"{}"))) or {}
                    for item in _listed(group, field):
                        yield where, str(scope.get("name", "")), item
        except _BAD_INPUT as error:
            raise FileError(f"{where} is not OTLP JSON: {_cause(error)}.") from None


def _listed(fields: dict[str, msgspec.Raw], name: str) -> list[msgspec.Raw]:
    items: Any = otlp_fields.field(fields, name)
    return [] if items is None else _split_array(items) or []


def _documents(path: Path, content: bytes) -> Iterator[tuple[str, Any]]:
    if not content or content.isspace():
        raise FileError(f"{path} is empty.")
    try:
        whole = _check(content)
    except _BAD_INPUT as error:
        if "trailing characters" not in str(error):
            offset = re.search(r"\(byte (\d+)\)", str(error))
            line = content.count(b"\n", 0, int(offset[1]) if offset else len(content) - 1) + 1
            raise FileError(f"{path}, line {line} is not UTF-8 JSON: {_cause(error)}.") from None
    else:
        is_array = re.match(rb"\s*\[", content)
        for document in (_split_array(whole) or []) if is_array else [whole]:
            yield str(path), document
        return
    for number, match in enumerate(re.finditer(rb"[^\r\n]*\r?\n?", content), 1):
        if match[0].strip():
            yield f"{path}, line {number}", match[0]


def _add_event(logged: dict[SpanKey, list[Event]], where: str, raw: msgspec.Raw) -> None:
    """Some instrumentors send a span's messages as log records."""
    try:
        key, event = otlp_fields.read_log(json.loads(bytes(raw)))
    except _BAD_INPUT as error:
        raise FileError(f"{where} has a log record that is not OTLP: {_cause(error)}.") from None
    if event[0].startswith("gen_ai."):
        logged[key].append(event)


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, TypeError | AttributeError):
        return "a field has the wrong type"
    return str(error)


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
