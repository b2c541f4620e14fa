"""From records of any source to one `Trace`."""

from bisect import bisect_left
from collections.abc import Collection, Sequence

from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.narrowing import top_rounds
from pytest_agenttrace.trace.passes import gaps
from pytest_agenttrace.trace.passes.agents import find_agents
from pytest_agenttrace.trace.passes.ancestry import Ancestry
from pytest_agenttrace.trace.passes.conversations import link_conversations
from pytest_agenttrace.trace.passes.drafts import end_of, stack_of
from pytest_agenttrace.trace.passes.executions import find_calls
from pytest_agenttrace.trace.passes.fingerprints import Fingerprints
from pytest_agenttrace.trace.passes.handoffs import Handoff, find_handoffs
from pytest_agenttrace.trace.passes.nesting import nest_in_tools
from pytest_agenttrace.trace.passes.offers import find_offers
from pytest_agenttrace.trace.passes.rounds import find_rounds
from pytest_agenttrace.trace.passes.runs import split_runs
from pytest_agenttrace.trace.passes.steps import assign_rounds
from pytest_agenttrace.trace.passes.tree import Tree
from pytest_agenttrace.trace.records import ModelRecord, Record

__all__ = ["build_trace", "split_runs", "unheard_model_calls"]


def build_trace(records: Sequence[Record], *, clarification_tools: Collection[str] = ()) -> Trace:
    ancestry, fingerprints = Ancestry(records), Fingerprints()
    rounds = find_rounds(ancestry, fingerprints)
    link_conversations(rounds, fingerprints)
    calls = find_calls(rounds, ancestry)
    for call in calls:
        call.asks_user = call.name in clarification_tools
    assign_rounds(rounds, calls, ancestry)
    agents = find_agents(rounds, calls, ancestry)
    handoffs = find_handoffs(rounds, calls, agents)
    nest_in_tools(rounds, calls, agents)

    stack = stack_of(ancestry.records)
    no_agent = Missing(f"No span names the agent. {stack.agent_names}")
    roots = Tree(rounds, calls, agents, no_agent).roots()
    calls_gap = gaps.calls_gap(ancestry.records, rounds, calls, agents)
    rounds_gap = gaps.model_calls_gap(ancestry.records, rounds, calls, agents)
    offered, control_tools = find_offers(rounds, calls)
    top = top_rounds(roots)
    unseen = rounds_gap or Missing(f"No model call was seen outside a tool. {stack.model_spans}")
    asked = top[0].user_input if top else unseen
    if asked is None:
        asked = Missing(f"The user's message was not recorded. {stack.content}")
    return Trace(
        roots,
        calls_gap=calls_gap,
        model_calls_gap=rounds_gap,
        agents_gap=None if agents else no_agent,
        maybe_tools_offered=offered if rounds else unseen,
        maybe_input=asked,
        maybe_output=top[-1].maybe_output if top else unseen,
        maybe_outcome=top[-1].maybe_outcome if top else unseen,
        maybe_handoffs=calls_gap or _named(handoffs, no_agent),
        control_tools=control_tools,
    )


def unheard_model_calls(records: Sequence[Record]) -> list[ModelRecord]:
    """Model spans with no wire exchange behind them: calls that replay cannot stop."""
    models = [record for record in records if isinstance(record, ModelRecord)]
    if all(record.from_wire for record in models):
        return []
    sent = sorted(record.start for record in models if record.from_wire)
    unheard = []
    for round_ in find_rounds(Ancestry(records), Fingerprints()):
        span = round_.layers[0]
        if span.from_wire or round_.in_flight or any(layer.scripted for layer in round_.layers):
            continue
        # The exchange of a failed span is in no round if it was retried.
        attempts = bisect_left(sent, end_of(span)) - bisect_left(sent, span.start)
        if not (round_.error and attempts):
            unheard.append(span)
    return unheard


def _named(handoffs: list[Handoff], no_agent: Missing) -> tuple[tuple[str, str], ...] | Missing:
    named = tuple((giver, receiver) for giver, receiver in handoffs if giver is not None)
    return named if len(named) == len(handoffs) else no_agent
