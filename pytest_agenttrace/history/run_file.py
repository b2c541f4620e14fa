"""The run file: one JSON document, whose first line says which run it is."""

import hashlib
import json
import re
from codecs import BOM_UTF8
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import orjson

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.run import OUTCOMES, Run, RunInfo
from pytest_agenttrace.redaction import map_leaves

FORMAT = 1
FILE_NAME = re.compile(r"\d{8}T\d+Z-(?P<kind>[a-z]+)-[0-9a-f]+\.json")

_LONGEST_FIRST_LINE = 2**16
_LONGEST_ID = 64
_LARGEST_COUNT = 2**31
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?Z", re.ASCII)
_Stored = TypeVar("_Stored")


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def file_name(info: RunInfo) -> str:
    """Names sort by time, and tell expiry the kind of run with no need to open the file."""
    kind = "unfinished" if info.exit_status is None else info.mode
    return f"{re.sub(r'[-:.]', '', info.started)}-{kind}-{info.id}.json"


def write_run(folder: Path, run: Run) -> Path:
    """The run must be redacted already."""
    toolsets: dict[str, Any] = {}
    traces = []
    for trace in run.traces:
        form = trace.form
        if "tools" in form:  # Most tests are offered the same tools.
            key = fingerprint(orjson.dumps(form["tools"]))
            toolsets[key] = form["tools"]
            form = {**form, "tools": key}
        traces.append(replace(trace, form=form))
    body = {**vars(run), "traces": traces, "toolsets": toolsets}
    head = _encoded({"format": FORMAT, "info": body.pop("info")})
    path = folder / file_name(run.info)
    files.write_whole(path, b"%b,\n%b\n" % (head[:-1], _encoded(body)[1:]))
    return path


def _encoded(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:  # A test's name or its extras may hold what strict JSON cannot.
        plain = json.loads(json.dumps(value, default=vars))
        return orjson.dumps(map_leaves(plain, _strict))


def _strict(leaf: Any) -> Any:
    if isinstance(leaf, str):
        return leaf.encode(errors="backslashreplace").decode()
    return str(leaf) if isinstance(leaf, int) and abs(leaf) >= 2**63 else leaf


def read_run(path: Path) -> Run:
    document = files.read_stored(path, newest_format=FORMAT)
    run = converted(path, document, Run)
    _check_info(path, run.info)
    try:
        orjson.dumps(document)
    except TypeError:
        raise _damaged(path, "it nests more deeply than a run file can") from None
    toolsets = document.get("toolsets", {})
    converted(path, toolsets, dict[str, list[tuple[str, str, Any]] | dict[str, str]])
    try:
        for trace in run.traces:
            if "tools" in trace.form:
                trace.form["tools"] = toolsets[trace.form["tools"]]
    except (LookupError, TypeError):
        raise _damaged(path, "a trace refers to tools that the file lacks") from None
    if any(setup.prompt not in run.prompts for trace in run.traces for setup in trace.setups):
        raise _damaged(path, "a trace refers to a prompt that the file lacks")
    for test in run.tests:
        if not all(0 <= position < len(run.traces) for position in test.traces):
            raise _damaged(path, f"{test.id!r} refers to a trace that the file lacks")
        if test.outcome not in OUTCOMES:
            raise _damaged(path, f"{test.outcome!r} is not the outcome of a test")
        if not 0 <= test.reruns < _LARGEST_COUNT:
            raise _damaged(path, f"{test.id!r} cannot have had {test.reruns} reruns")
    return run


def _check_info(path: Path, info: RunInfo) -> None:
    try:
        datetime.fromisoformat(info.started if _TIME.fullmatch(info.started) else "")
    except ValueError:
        raise _damaged(path, f"{info.started[:40]!r} is not a time in UTC") from None
    if not 0 < len(info.id) <= _LONGEST_ID:
        raise _damaged(path, f"{info.id[:80]!r} is not a run's id")
    if info.shard and not 1 <= info.shard[0] <= info.shard[1] < _LARGEST_COUNT:
        raise _damaged(path, f"there is no shard {info.shard[0]} of {info.shard[1]}")
    if abs(info.exit_status or 0) >= _LARGEST_COUNT:
        raise _damaged(path, f"{info.exit_status} is not an exit status")


def _damaged(path: Path, how: str) -> FileError:
    return FileError(f"{path} is damaged: {how}.")


def read_info(path: Path) -> RunInfo:
    """Reads only the first line, unless another program has laid the file out anew."""
    try:
        with path.open("rb") as file:
            line = file.readline(_LONGEST_FIRST_LINE).removeprefix(BOM_UTF8).rstrip(b",\r\n")
        head = files.parse_stored(path, line + b"}", newest_format=FORMAT)
        info = converted(path, head["info"], RunInfo)
    except (OSError, KeyError, FileError):
        return read_run(path).info
    _check_info(path, info)
    return info


def converted(path: Path, stored: Any, kind: type[_Stored]) -> _Stored:
    import msgspec

    try:
        return msgspec.convert(stored, kind)
    except msgspec.ValidationError as error:
        raise FileError(f"{path} is not a run file, or is damaged: {str(error)[:200]}.") from None
