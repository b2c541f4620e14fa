"""Runs with agents, turns and concurrency, and random ones for property tests."""

from dataclasses import replace

from hypothesis import settings
from hypothesis import strategies as st

from pytest_agenttrace.trace.form import from_json, to_baseline_json
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import AgentRun
from tests.support.traces import did, trace_of

quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)


def stored(trace):
    return from_json(to_baseline_json(trace))


def agent(name, *steps, started=None, duration=None, error=None):
    rounds = tuple(replace(node, user_input=None) for node in trace_of(*steps).roots)
    return AgentRun(name, children=rounds, started=started, duration=duration, error=error)


def asks(name, *steps):
    """A call that starts a sub-agent."""
    return replace(did("ask", who=name), children=(agent(name, *steps),))


def run_of(*nodes, **facts):
    return Trace(nodes, **facts)


def turns(*traces):
    return run_of(*(node for trace in traces for node in trace.roots))


def talks(order, *, overlap):
    """Conversations whose rounds come in `order`, such as "abba". Each calls its own tool."""
    rounds = {name: iter(trace_of(name, question=f"Do {name}").roots) for name in order}
    return run_of(
        *(
            replace(
                next(rounds[name]),
                conversation=ord(name),
                started=float(index),
                duration=10.0 if overlap else 0.5,
            )
            for index, name in enumerate(order)
        )
    )


scalars = st.sampled_from([0, 1, 1.0, True, "1", None, 2.5, "", "a"])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=3,
)
calls = st.tuples(st.sampled_from("abc"), st.dictionaries(st.sampled_from("xy"), values))
# A plan is a list of turns, each a list of rounds, each a list of (name, arguments).
plans = st.lists(
    st.lists(st.lists(calls, min_size=1, max_size=3), max_size=4), min_size=1, max_size=3
)


@st.composite
def close_plans(draw):
    """A plan, and another that is an edit or two away from it."""
    plan = draw(plans)
    edited = [[list(asked) for asked in turn] for turn in plan]
    for _ in range(draw(st.integers(0, 2))):
        rounds = [asked for turn in edited for asked in turn if asked]
        edit = draw(st.sampled_from(["shuffle", "drop", "move", "split", "reword", "add"]))
        if not rounds:
            break
        asked = rounds[draw(st.integers(0, len(rounds) - 1))]
        turn = edited[draw(st.integers(0, len(edited) - 1))]
        if edit == "shuffle":
            asked.reverse()
        elif edit == "drop":
            asked.pop()
        elif edit == "move":
            rounds[draw(st.integers(0, len(rounds) - 1))].append(asked.pop())
        elif edit == "split":
            turn.insert(draw(st.integers(0, len(turn))), [asked.pop()])
        elif edit == "reword":
            asked[0] = asked[0][0], {**asked[0][1], "x": draw(values)}
        else:
            asked.append(draw(calls))
    return plan, [[asked for asked in turn if asked] for turn in edited]


def performed(plan):
    return turns(*(trace_of(*([did(*c) for c in asked] for asked in turn)) for turn in plan))
