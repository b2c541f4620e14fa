"""One run as rows of the tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import orjson

from pytest_agenttrace.history.costs import cost_of
from pytest_agenttrace.history.index.steps import Form, Step, Verdict, text
from pytest_agenttrace.history.index.tables import ARGUMENT_TYPES
from pytest_agenttrace.history.run import FAILING, Run, StoredTest, StoredTrace
from pytest_agenttrace.history.run_file import converted, fingerprint

Row = tuple[Any, ...]

_MOST_TOKENS = 10**12  # A server's count past this is a fault, and would overflow a sum.
_LONGEST_NAME = 200  # A name is repeated for everything inside it.
_TYPE_BITS = {
    kind: 1 << ARGUMENT_TYPES.index(name)
    for kind, name in {
        str: "string",
        int: "number",
        float: "number",
        bool: "boolean",
        type(None): "null",
        list: "array",
        dict: "object",
    }.items()
}
_sorted_json = msgspec.json.Encoder(order="sorted").encode


@lru_cache(maxsize=2**16)
def key_of(*names: str) -> int:
    return int(fingerprint(orjson.dumps(names)), 16)


def rows_of(run: Run, path: Path, stamp: str) -> dict[str, list[Row]]:
    rows = _Rows(run, path)
    rows.add("internal.files", key_of(run.info.id), stamp)
    return rows.by_table


class _Rows:
    def __init__(self, run: Run, path: Path) -> None:
        self.by_table: dict[str, list[Row]] = defaultdict(list)
        self._id, self._path = run.info.id, path
        self._toolsets: dict[int, str] = {}
        self._names: dict[int, str] = {}
        self._types: dict[int, int] = defaultdict(int)
        self._counted: set[int] = set()
        owners = {position: test.id for test in reversed(run.tests) for position in test.traces}
        traces = [self._trace(n, owners.get(n), trace) for n, trace in enumerate(run.traces)]
        for test in run.tests:
            self._test(test, [traces[position] for position in test.traces])
        for prompt in run.prompts.items():
            self.add("prompts", *prompt)
        for key, name in self._names.items():
            self.add("internal.names", key, name, self._types[key])
        self._run(run)

    def add(self, table: str, *values: Any) -> None:
        self.by_table[table].append((self._id, *values))

    def _run(self, run: Run) -> None:
        info, outcomes = run.info, Counter(test.outcome for test in run.tests)
        paid = [
            _usage(call.model, (call.input_tokens, call.output_tokens, call.cached_tokens))
            for call in run.paid_calls
        ]
        self.add(
            "runs",
            *(info.started.removesuffix("Z"), info.mode, info.exit_status, info.duration),
            *(info.commit, info.branch, info.dirty, *(info.shard or (None, None))),
            *(len(run.tests), outcomes["passed"], sum(outcomes[name] for name in FAILING)),
            *_totals(paid),
            str(self._path).encode(errors="backslashreplace").decode(),
        )

    def _test(self, test: StoredTest, traces: list[tuple[bool, bytes]]) -> None:
        live = all(live for live, _ in traces) if traces else test.mode in ("live", "record")
        behaviour = fingerprint(b"".join(calls for _, calls in traces)) if traces else None
        facts = test.outcome, test.duration, test.message, test.reruns, test.mode
        self.add("tests", test.id, *facts, live, test.traces, behaviour)
        for verdict in converted(self._path, test.extras.get("verdicts", []), list[Verdict]):
            ruling = verdict.score, verdict.passed, verdict.reasoning
            self.add("verdicts", test.id, verdict.subject, verdict.model, *ruling)

    def _trace(self, position: int, test: str | None, trace: StoredTrace) -> tuple[bool, bytes]:
        """Whether it was live, and a fingerprint of its calls."""
        form = converted(self._path, trace.form, Form)
        rounds = [step for step in form.steps if step.kind == "round"]
        calls = [step for step in form.steps if step.kind == "call"]
        spelt = [_sorted_json((call.name, call.args, call.raw_args)) for call in calls]
        retries = _retries(calls, spelt)
        self._tool_calls((self._id, position, test), calls, retries)
        tokens, cost = self._model_calls((self._id, position, test), rounds)
        latency = _sum(step.duration for step in rounds) if rounds else None
        if "model_calls" in form.incomplete:
            tokens = cost = latency = None
        was_sent = trace.mode in ("live", "record") or (trace.mode == "auto" and bool(rounds))
        live = was_sent and not any(step.replayed for step in rounds)
        setup = trace.setups[0] if trace.setups else None
        self.add(
            "traces",
            *(position, test, trace.name, trace.shared, live),
            *(text(form.input), text(form.output), form.outcome),
            *(setup and setup.model, setup and setup.prompt, self._toolset(trace)),
            *(len(calls), len(rounds), tokens, cost, latency),
        )
        # A capture that is not shared is stored once for each test, and may have the same name.
        key = key_of(trace.file, trace.name, "" if trace.shared else test or "")
        if live and key not in self._counted:
            self._counted.add(key)
            keys = key_of(self._id), key
            answered = "calls" not in form.incomplete and not (rounds and rounds[-1].failed)
            errors = sum(bool(step.failed) for step in rounds)
            tools = self._live_calls(keys, calls, retries) if answered else []
            figures = errors, tokens, cost, latency
            self.add("internal.live_traces", *keys, test, answered, *figures, tools)
        return live, _calls_fingerprint(calls, spelt)

    def _tool_calls(self, place: Row, calls: list[Step], retries: list[bool]) -> None:
        self.by_table["tool_calls"] += [
            (
                *(*place, number, call.round, text(call.agent), text(call.name)),
                *(_json(call.args), text(call.raw_args), _json(call.result), text(call.error)),
                *(call.failed, retry, call.duration),
            )
            for number, (call, retry) in enumerate(zip(calls, retries, strict=True), 1)
        ]

    def _model_calls(self, place: Row, rounds: list[Step]) -> tuple[int | None, float | None]:
        """Returns the tokens and cost of them all. A call that failed is not charged for."""
        charged = []
        for step in rounds:
            model = text(step.model)
            usage = _usage(model, step.usage or (None, None, 0))
            charged += [usage] if step.usage or not step.failed else []
            ending = step.replayed, text(step.error), step.duration
            row = *place, step.round, text(step.agent), model, *usage, *ending
            self.by_table["model_calls"].append(row)
        return _totals(charged)

    def _live_calls(self, keys: Row, calls: list[Step], retries: list[bool]) -> list[int]:
        """Returns the keys of the tools that were called."""
        tools: dict[int, list[tuple[bool, bool | None]]] = defaultdict(list)
        arguments: dict[int, int] = defaultdict(int)
        for call, retry in zip(calls, retries, strict=True):
            tool = (text(call.name) or "")[:_LONGEST_NAME]
            self._names[key := key_of(tool)] = tool
            tools[key].append((retry, call.failed))
            for name, value in _arguments(call.args or {}):
                self._names[key := key_of(tool, name)] = f"{tool}({name})"
                arguments[key] |= _TYPE_BITS[type(value)]
        for key, uses in tools.items():
            self.add("internal.live_tools", *keys, key, *map(_sum, zip(*uses, strict=True)))
        for key, types in arguments.items():
            self._types[key] |= types
            self.add("internal.live_arguments", *keys, key, types)
        return list(tools)

    def _toolset(self, trace: StoredTrace) -> str | None:
        tools = trace.form.get("tools")
        if tools is not None and id(tools) not in self._toolsets:
            self._toolsets[id(tools)] = fingerprint(msgspec.json.encode(tools))
        return self._toolsets.get(id(tools))


def _arguments(args: dict[str, Any]) -> list[tuple[str, Any]]:
    """Each argument, and what lies one step inside it: `filter.year`, `ids[]`."""
    found = [(name[:_LONGEST_NAME], value) for name, value in args.items() if name != "$json"]
    for name, value in found[:]:
        if type(value) is dict:
            found += [(f"{name}.{key}", inner) for key, inner in value.items()]
        elif type(value) is list:
            found += [(f"{name}[]", inner) for inner in {type(v): v for v in value}.values()]
    return found


def _retries(calls: list[Step], spelt: list[bytes]) -> list[bool]:
    """Whether each call repeats an earlier one, or follows a failure of its tool."""
    seen: set[bytes] = set()
    failed_in: dict[str | None, int | None] = {}
    retries = []
    for call, whole in zip(calls, spelt, strict=True):
        name = text(call.name)
        after_failure = name in failed_in and (call.round is None or failed_in[name] != call.round)
        retries.append(after_failure or whole in seen)
        if call.args is not None or call.raw_args is not None:
            seen.add(whole)
        if call.failed:
            failed_in[name] = call.round
        elif after_failure:
            del failed_in[name]
    return retries


def _calls_fingerprint(calls: list[Step], spelt: list[bytes]) -> bytes:
    """The order within a round does not count, nor do rounds that made no call."""
    rounds: dict[int, list[bytes]] = defaultdict(list)
    for number, (call, whole) in enumerate(zip(calls, spelt, strict=True), 1):
        rounds[call.round or -number].append(whole)
    return fingerprint(b"\n".join(b"".join(sorted(one)) for one in rounds.values())).encode()


def _usage(model: str | None, counts: tuple[int | None, int | None, int]) -> Row:
    """Input, output and cached tokens, and their cost."""
    sent, received, cached = counts
    if sent is None or received is None or min(sent, received, cached) < 0:
        return None, None, None, None
    if max(sent, received, cached) > _MOST_TOKENS:
        return None, None, None, None
    return sent, received, cached, cost_of(model, sent, received, cached)


def _totals(usages: list[Row]) -> tuple[int | None, float | None]:
    tokens = _sum(count for usage in usages for count in usage[:2])
    return tokens, _sum(usage[3] for usage in usages)


def _sum(values: Iterable[Any]) -> Any:
    """None if any part is unknown: a partial sum would pass for a drop."""
    parts = list(values)
    return None if None in parts else sum(parts)


def _json(value: Any) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()
