"""From a trace to its JSON."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.form.facts import Facts, storable
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import AgentRun, ModelCall, Node, ToolCall
from pytest_agenttrace.trace.strands import side_by_side, strands_of

KINDS = {AgentRun: "agent", ModelCall: "round", ToolCall: "call"}
GAPS = ("calls", "model_calls", "agents")

# These hold our own words and numbers, which a project's redaction pattern must not touch.
_OURS = frozenset(
    {"depth", "kind", "conversation", "together", "run_by_provider", "outcome", "incomplete"}
    | {"round", "level", "started", "duration", "replayed", "usage"}
)


def to_json(trace: Trace) -> Facts:
    """Everything but the requests. `raw_args` is kept only where it is not a JSON object."""
    steps = [
        {"depth": depth, "kind": KINDS[type(node)], **_behaviour(node), **_circumstances(node)}
        for depth, node in _walk(trace.roots)
    ]
    tools: Any = trace.maybe_tools_offered
    if not isinstance(tools, Missing):
        tools = [[tool.name, tool.description, tool.schema] for tool in tools.values()]
    run = {**_run_facts(trace), "tools": tools}
    reasons = _store([run, *steps])
    reasons |= {name: gap.reason for name, gap in _gaps(trace).items()}
    return {
        **run,
        "missing": dict(zip(reasons, storable([*reasons.values()]), strict=True)),
        "steps": steps,
    }


def to_baseline_json(trace: Trace, volatile_tools: Collection[str] = ()) -> Facts:
    """What the agent did, with nothing that differs between two runs that did the same."""
    nodes = list(_walk(trace.roots))
    marks = _strand_marks(trace.roots, [node for _, node in nodes])
    retried = _retried([node for _, node in nodes])
    steps: list[Facts] = []
    carried: dict[Node, Facts] = {}
    for depth, node in nodes:
        facts = carried.get(node, {}) | _behaviour(node) | marks.get(node, {})
        if node in retried:
            carried[retried[node]] = {k: facts[k] for k in ("user", "together") if k in facts}
            continue
        if isinstance(node, ToolCall) and node.name in volatile_tools:
            del facts["result"]
        steps.append({"depth": depth, "kind": KINDS[type(node)], **facts})
    run = _run_facts(trace)
    _store([run, *steps])
    for name, implied in implied_by(steps).items():
        if run.get(name) == implied:
            del run[name]
    return {**run, "steps": steps}


def implied_by(steps: Sequence[Facts]) -> Facts:
    """The run's input and output, which a baseline does not say twice."""
    inputs = [step["user"] for step in steps if "user" in step]
    facts = {"input": inputs[0]} if inputs else {}
    return facts | ({"output": steps[-1]["says"]} if steps and steps[-1].get("says") else {})


def _walk(roots: Sequence[Node]) -> Iterator[tuple[int, Node]]:
    stack = [(0, node) for node in reversed(roots)]
    while stack:
        depth, node = stack.pop()
        yield depth, node
        stack += [(depth + 1, child) for child in reversed(node.children)]


def _behaviour(node: Node) -> Facts:
    facts: Facts
    if isinstance(node, ToolCall):
        facts = {"name": node.name, "args": node.maybe_args}
        if node.maybe_args is None:
            facts["raw_args"] = node.maybe_raw_args
        if node.run_by_provider:
            facts["run_by_provider"] = True
        return facts | {"result": node.maybe_result, "error": node.maybe_error}
    if isinstance(node, AgentRun):
        facts = {"name": node.name}
    else:
        facts = {} if node.user_input is None else {"user": node.user_input}
        if or_else(node.maybe_text, ""):
            facts["says"] = node.maybe_text
    return facts if node.error is None else facts | {"error": node.error}


def _circumstances(node: Node) -> Facts:
    if isinstance(node, AgentRun):
        return {"level": node.depth, "started": node.started, "duration": node.duration}
    if isinstance(node, ToolCall):
        return {
            "id": node.id,
            "received_args": node.maybe_received_args,
            "round": node.maybe_round,
            "agent": node.maybe_agent,
            "started": node.started,
            "duration": node.maybe_duration,
        }
    usage: Any = node.maybe_usage
    if not isinstance(usage, Missing):
        usage = [usage.input_tokens, usage.output_tokens, usage.cached_tokens]
    return {
        "says": node.maybe_text,
        "round": node.round,
        "conversation": node.conversation,
        "model": node.model,
        "agent": node.maybe_agent,
        "usage": usage,
        "outcome": node.maybe_outcome,
        "output": node.maybe_output,
        "replayed": node.replayed,
        "started": node.started,
        "duration": node.duration,
    }


def _run_facts(trace: Trace) -> Facts:
    facts: Facts = {
        "input": trace.maybe_input,
        "output": trace.maybe_output,
        "outcome": trace.maybe_outcome,
    }
    if isinstance(trace.maybe_handoffs, Missing):
        facts["handoffs"] = trace.maybe_handoffs
    else:
        facts["handoffs"] = [list(pair) for pair in trace.maybe_handoffs]
    if gaps := _gaps(trace):
        facts["incomplete"] = list(gaps)
    return facts


def _gaps(trace: Trace) -> dict[str, Missing]:
    return {name: gap for name in GAPS if (gap := getattr(trace, f"{name}_gap"))}


def _retried(nodes: Sequence[Node]) -> dict[Node, Node]:
    """Each failed model call with its next attempt. A replay never meets a rate limit."""
    retried: dict[Node, Node] = {}
    failed: dict[int, Node] = {}
    for node in nodes:
        if isinstance(node, ModelCall):
            earlier = failed.pop(node.conversation, None)
            if isinstance(earlier, ModelCall) and node.user_input in (None, earlier.user_input):
                retried[earlier] = node
            if node.error and not node.children:
                failed[node.conversation] = node
    return retried


def _strand_marks(roots: Sequence[Node], nodes: Sequence[Node]) -> dict[Node, Facts]:
    """Which conversation each round belongs to, and what ran side by side."""
    marks: dict[Node, Facts] = {}
    families = [(node.children, isinstance(node, ModelCall)) for node in nodes if node.children[1:]]
    for siblings, in_one_round in [(roots, False), *families]:
        strands = strands_of(siblings)
        talks = [strand for strand in strands if isinstance(strand[0], ModelCall)]
        for number, rounds in enumerate(talks[1:], 2):
            marks |= {node: {"conversation": number} for node in rounds}
        for number, stretch in enumerate([] if in_one_round else side_by_side(strands), 1):
            for index in stretch:
                marks.setdefault(strands[index][0], {})["together"] = number
    return marks


def _store(records: list[Facts]) -> dict[str, str]:
    """Make the records fit to store, in one go. Returns why each kind of fact was missing."""
    reasons: dict[str, str] = {}
    places, values = [], []
    for record in records:
        for name, fact in tuple(record.items()):
            if type(fact) is Missing:
                reasons.setdefault(name, fact.reason)
                del record[name]
            elif fact is not None and name not in _OURS:
                places.append((record, name))
                values.append(fact)
    for (record, name), value in zip(places, storable(values), strict=True):
        record[name] = value
    return reasons
