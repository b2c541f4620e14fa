"""Mangled span files give a trace or an error that names the file, never a crash."""

import json
import random
import tracemalloc
from contextlib import suppress

import pytest

from pytest_agenttrace.dialects.otlp import read_records
from pytest_agenttrace.errors import FileError, MissingEvidence
from pytest_agenttrace.trace.build import build_trace, split_runs
from pytest_agenttrace.trace.form import to_json
from tests.dialects.recorded import FILES, unpack

RUNS = {**FILES, **unpack("other_instrumentors.tar.xz"), **unpack("other_frameworks.tar.xz")}
SMALL = sorted(name for name, content in RUNS.items() if len(content) < 120_000)
ODD = [None, True, -1, 1.5, 2**70, "", "x", "{", "\ud800", [], [[]], [None], [1], {}]
ODD += [{"type": []}, {"text": {}}, [{"role": 1, "parts": 1}], "[" * 5000, "9" * 5000]
FACTS = ("calls", "usage", "input", "output", "outcome", "turns", "tools_offered", "handoffs")


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mangle(document, chance, times):
    """Swaps or replaces values, also inside the JSON that attributes hold as text."""
    found = list(places(document))
    texts = [(owner, key) for owner, key in found if key == "stringValue"]
    for _ in range(times):
        owner, key = chance.choice(texts if texts and chance.random() < 0.98 else found)
        other, other_key = chance.choice(found)
        borrowed = other[other_key] if isinstance(other[other_key], str) else None
        inner = None
        with suppress(TypeError, ValueError, RecursionError):
            inner = json.loads(owner[key])
        if inner and isinstance(inner, dict | list):
            owner[key] = json.dumps(mangle(inner, chance, 2))
        else:
            owner[key] = chance.choice([chance.choice(ODD), borrowed])
    return document


def mangled_file(seed):
    chance = random.Random(seed)
    run = RUNS[chance.choice(SMALL)].strip().replace(b'}\n{"resource', b'},{"resource')
    document = mangle(json.loads(b"[%s]" % run), chance, chance.choice([3, 30]))
    content = json.dumps(document).encode()
    if seed % 10 == 0:
        at = chance.randrange(len(content))
        content = content[:at] + chance.randbytes(2) + content[at + chance.choice([2, 10**6]) :]
    return content


def use(path):
    try:
        records = read_records(path)
    except FileError as error:
        assert str(path) in str(error)  # noqa: PT017
        return "refused"
    for trace in map(build_trace, split_runs(records)):
        assert str(trace)
        assert to_json(trace)
        for fact in FACTS:
            with suppress(MissingEvidence):
                getattr(trace, fact)
    return "read"


def test_a_mangled_file_is_read_or_refused(tmp_path):
    path, outcomes = tmp_path / "spans.json", set()
    for seed in range(150):
        path.write_bytes(mangled_file(seed))
        outcomes.add(use(path))

    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("gen_ai.output.messages", "[" * 200_000),
        ("gen_ai.tool.definitions", '[{"functionDeclarations":' * 8000 + "[]" + "}]" * 8000),
        ("gen_ai.usage.input_tokens", "9" * 200_000),
        (f"gen_ai.prompt.{10**18}.content", "x" * 200_000),
    ],
    ids=["brackets", "nested tools", "long number", "far index"],
)
def test_memory_follows_the_size_of_the_file(tmp_path, key, text):
    attributes = {"llm.request.type": "chat", key: text}
    pairs = [{"key": key, "value": {"stringValue": text}} for key, text in attributes.items()]
    span = {"spanId": "01", "endTimeUnixNano": 1, "attributes": pairs}
    path = tmp_path / "spans.json"
    path.write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}))
    use(path)  # So that imports are not counted.

    tracemalloc.start()
    try:
        assert use(path) == "read"
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 50 * path.stat().st_size
