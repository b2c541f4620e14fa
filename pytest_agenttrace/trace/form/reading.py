"""From JSON, whole or a baseline's, to a trace. Unknown keys are skipped."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.form.facts import Facts, restored
from pytest_agenttrace.trace.form.writing import GAPS, implied_by
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.model import Outcome, Trace
from pytest_agenttrace.trace.nodes import UNRECORDED, AgentRun, ModelCall, Node, ToolCall, Usage

_NOTHING = type(None)
_TEXT, _MAYBE_TEXT, _SECONDS = (str,), (str, _NOTHING), (int, float, _NOTHING)
_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("name", "raw_args", "says", "user", "agent", "input", "outcome"), _TEXT),
    **dict.fromkeys(("error", "id", "model", "output"), _MAYBE_TEXT),
    **dict.fromkeys(("depth", "level", "round", "conversation", "together"), (int,)),
    **dict.fromkeys(("started", "duration"), _SECONDS),
    **dict.fromkeys(("steps", "tools", "handoffs", "incomplete", "usage"), (list,)),
    **dict.fromkeys(("missing", "received_args"), (dict,)),
    "args": (dict, _NOTHING),
}


def from_json(data: Any) -> Trace:
    """Raises ValueError, which says what is wrong, if the data is not a trace."""
    try:
        return _Reader(_checked(data, "the run")).trace()
    except KeyError as error:
        raise ValueError(f"{error} is missing") from None
    except TypeError as error:
        raise ValueError(str(error)) from None


def _checked(stored: Any, place: str) -> Facts:
    if not isinstance(stored, dict):
        raise ValueError(f"{place} is not a JSON object")
    facts = {name: restored(fact) for name, fact in stored.items()}
    for name, fact in facts.items():
        if name in _TYPES and type(fact) not in _TYPES[name]:
            if isinstance(fact, Missing) and name in ("args", "received_args", "tools"):
                continue
            raise ValueError(f"{name!r} in {place} has the wrong type")
    return facts


@dataclass(slots=True)
class _Open:
    """A step whose children are still being read."""

    step: Facts
    children: list[Node] = field(default_factory=list)


class _Reader:
    def __init__(self, run: Facts) -> None:
        self._run = run
        self._whole = "missing" in run
        self._reasons = {name: Missing(str(why)) for name, why in run.get("missing", {}).items()}
        self._rounds = 0

    def trace(self) -> Trace:
        steps = [_checked(step, f"step {n}") for n, step in enumerate(self._run["steps"], 1)]
        run = self._run if self._whole else implied_by(steps) | self._run
        if run.get("outcome", "answer") not in get_args(Outcome):
            raise ValueError(f"{run['outcome']!r} is not an outcome")
        tools, handoffs = self._fact(run, "tools"), self._fact(run, "handoffs")
        if not isinstance(tools, Missing):
            tools = {name: Tool(name, description, schema) for name, description, schema in tools}
        if not isinstance(handoffs, Missing):
            handoffs = tuple((str(source), str(target)) for source, target in handoffs)
        gaps = [self._fact({}, gap) if gap in run.get("incomplete", ()) else None for gap in GAPS]
        return Trace(
            self._tree(steps),
            calls_gap=gaps[0],
            model_calls_gap=gaps[1],
            agents_gap=gaps[2],
            maybe_tools_offered=tools,
            maybe_input=self._fact(run, "input"),
            maybe_output=self._fact(run, "output"),
            maybe_outcome=self._fact(run, "outcome"),
            maybe_handoffs=handoffs,
        )

    def _tree(self, steps: list[Facts]) -> tuple[Node, ...]:
        path = [_Open({"kind": None, "level": -1})]
        for number, step in enumerate(steps, 1):
            if not 0 <= step["depth"] < len(path):
                raise ValueError(f"step {number} has no parent at depth {step['depth'] - 1}")
            self._close(path, step["depth"])
            if not self._whole:
                self._place(step, path[-1].step)
            path.append(_Open(step))
        self._close(path, 0)
        return tuple(path[0].children)

    def _close(self, path: list[_Open], depth: int) -> None:
        while len(path) > depth + 1:
            done = path.pop()
            path[-1].children.append(self._node(done.step, tuple(done.children)))

    def _place(self, step: Facts, parent: Facts) -> None:
        """A baseline leaves out what the tree implies, so that one new round changes one line."""
        step["level"] = parent["level"] + (step["kind"] == "agent")
        if step["kind"] == "agent":
            step["agent"] = step["name"]
        elif "agent" in parent:
            step["agent"] = parent["agent"]
        if step["kind"] == "round":
            self._rounds += 1
            step["round"] = self._rounds
            step.setdefault("says", "")
        elif parent["kind"] == "round":
            step["round"] = parent["round"]

    def _node(self, step: Facts, children: tuple[Node, ...]) -> Node:
        common: Facts = {
            "started": step.get("started"),
            "together": step.get("together"),
            "children": children,
        }
        if step["kind"] == "call":
            return self._call(step, common)
        common |= {"error": step.get("error"), "duration": step.get("duration")}
        if step["kind"] == "agent":
            return AgentRun(step["name"], step["level"], **common)
        if step["kind"] != "round":
            raise ValueError(f"{step['kind']!r} is not a kind of step")
        usage = self._fact(step, "usage")
        if not isinstance(usage, Missing):
            sent, received, cached = usage
            usage = Usage(sent, received, cached, model=step.get("model"))
        return ModelCall(
            step["round"],
            model=step.get("model"),
            user_input=step.get("user"),
            maybe_text=self._fact(step, "says"),
            maybe_usage=usage,
            maybe_outcome=self._fact(step, "outcome"),
            maybe_output=self._fact(step, "output"),
            maybe_agent=self._fact(step, "agent"),
            replayed=bool(step.get("replayed")),
            conversation=step.get("conversation", 1),
            **common,
        )

    def _call(self, step: Facts, common: Facts) -> ToolCall:
        args = self._fact(step, "args")
        return ToolCall(
            step["name"],
            id=step.get("id"),
            maybe_args=args,
            maybe_raw_args=json_text(args) if type(args) is dict else self._fact(step, "raw_args"),
            maybe_received_args=self._fact(step, "received_args"),
            maybe_result=self._fact(step, "result"),
            maybe_error=self._fact(step, "error"),
            maybe_round=self._fact(step, "round"),
            maybe_agent=self._fact(step, "agent"),
            maybe_duration=self._fact(step, "duration"),
            run_by_provider=bool(step.get("run_by_provider")),
            **common,
        )

    def _fact(self, facts: Mapping[str, Any], name: str) -> Any:
        return facts[name] if name in facts else self._reasons.get(name, UNRECORDED)
