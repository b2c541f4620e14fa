import math
from dataclasses import replace
from datetime import date

import pytest

from pytest_agenttrace import MissingEvidence, TraceView, UsageError
from pytest_agenttrace.trace.messages import ModelRequest, Tool
from tests.expect.views import failure, first_line, view_of
from tests.support.model_server import ModelServer
from tests.support.traces import did, offered, trace_of

SEARCH = Tool(
    "search",
    schema={
        "type": "object",
        "properties": {
            "limit": {"type": "number", "maximum": 50},
            "start": {"type": "string", "format": "date"},
            "ids": {"type": "array", "items": {"$ref": "#/$defs/id"}},
        },
        "required": ["limit"],
        "additionalProperties": False,
        "$defs": {"id": {"type": "integer"}},
    },
)


def test_calls_that_fit_their_schemas_pass():
    view_of(did("search", limit=1, start="2026-03-01", ids=[1]), tools=[SEARCH]).assert_valid_args()


@pytest.mark.parametrize(
    ("sent", "line"),
    [
        (did("search"), "expected the required argument limit, but call 1 has no limit"),
        (
            did("search", limit="1"),
            'expected limit to fit "type": "number", but call 1 has limit="1" (str)',
        ),
        (
            did("search", limit=51),
            'expected limit to fit "maximum": 50, but call 1 has limit=51 (int)',
        ),
        (did("search", limit=math.nan), "expected a JSON number, but call 1 has limit=nan"),
        (did("search", limit=1, ids=[True]), "but call 1 has ids[0]=true (bool)"),
        (
            did("search", limit=1, start="2026-03-01T00:00:00"),
            'expected start to fit "format": "date"',
        ),
        (did("search", limit=1, strat=1), "has strat=1. Did you mean 'start'?"),
        (did("search", '{"limit'), "expected arguments in a JSON object"),
        (did("serch"), "names one that was not offered. Did you mean 'search'?"),
    ],
)
def test_a_call_that_does_not_fit_is_explained(sent, line):
    assert line in first_line(view_of(sent, tools=[SEARCH]).assert_valid_args)


def received(sent, got):
    call = replace(did("get", sent), maybe_received_args=got)
    return view_of(call, tools=[offered("get")])


def test_a_type_that_changed_on_the_way_to_the_tool_fails():
    assert first_line(received({"ids": ["7"]}, {"ids": [7]}).assert_valid_args) == (
        "get: expected the tool to receive ids[0] as it was sent, "
        'but call 1 sent "7" (str) and the tool received 7 (int)'
    )
    failure(received({"all": 1}, {"all": True}).assert_valid_args)


def test_parsing_and_defaults_are_no_change_of_type():
    sent = {"day": "2026-03-01", "amount": 1}
    received(sent, {"day": date(2026, 3, 1), "amount": 1.0, "page": 1}).assert_valid_args()


def test_a_call_is_held_to_the_tools_of_its_own_round():
    trace = trace_of("refund", tools=[offered("refund"), offered("look")])
    first = replace(trace.roots[0], request=ModelRequest(tools=(offered("look"),)))
    failure(TraceView(lambda: replace(trace, roots=(first,))).assert_valid_args)


def test_a_tool_with_no_recorded_schema_decides_nothing():
    with pytest.raises(MissingEvidence, match="no schema for the tool get"):
        view_of(did("get", id=1)).assert_valid_args()
    view_of("ping", tools=[Tool("ping", "Takes no arguments.")]).assert_valid_args()


def test_a_remote_schema_is_never_fetched():
    with ModelServer() as server:
        tool = Tool("get", schema={"$ref": f"{server.url}/schema.json"})
        with pytest.raises(MissingEvidence, match="never fetched"):
            view_of("get", tools=[tool]).assert_valid_args()
        assert server.paths == []


def test_a_broken_schema_names_its_tool():
    with pytest.raises(UsageError, match="get has no valid JSON schema"):
        view_of(did("get", id=1), tools=[offered("get", id="whole")]).assert_valid_args()
