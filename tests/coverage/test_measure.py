import pytest

from pytest_agenttrace.coverage.measure import TracedTest, measure, parse_percent
from pytest_agenttrace.coverage.places import MOST_PLACES
from pytest_agenttrace.coverage.text import coverage_lines
from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.nodes import UNRECORDED, ToolCall
from tests.support.traces import did, trace_of


def passing(*steps, asserted=(), watched=(), **facts):
    return TracedTest(True, [trace_of(*steps, **facts)], asserted, watched)


def missing(coverage):
    return {tool.name: tool.missing_paths for tool in coverage.tools}


def only_tool(schema, *calls):
    steps = [did("t", args) for args in calls]
    [tool] = measure([passing(*steps, tools=[Tool("t", schema=schema)])]).tools
    return tool


def test_each_tool_offered_or_watched_has_a_success_and_an_error_path():
    test = passing("a", did("a", error="boom"), "b", tools=["a", "b", "c"], watched=["d"])
    coverage = measure([test])

    both = ["success", "error"]
    assert missing(coverage) == {"a": [], "b": ["error"], "c": both, "d": both}
    assert (coverage.covered_paths, coverage.paths, coverage.percent) == (3, 8, 37.5)


def test_a_failing_test_covers_nothing_but_its_tools_still_count():
    coverage = measure([passing("a"), TracedTest(False, [trace_of("b")], ["b"])])

    assert missing(coverage) == {"a": ["error"], "b": ["success", "error"]}


def test_a_call_of_unknown_outcome_covers_no_path_and_the_report_says_what_to_do():
    coverage = measure([passing(ToolCall("a"), asserted=["a"])])

    assert coverage.covered_paths == 0
    assert coverage_lines(coverage)[1].split() == ["a", "?", "?"]
    assert "agent_tools.watch): a" in "".join(coverage_lines(coverage))


def test_a_made_up_name_is_no_tool_unless_the_offer_was_not_recorded():
    assert [*missing(measure([passing("a", "invented", tools=["a"])]))] == ["a"]

    coverage = measure([passing("a", maybe_tools_offered=UNRECORDED)])
    assert [*missing(coverage)] == ["a"]
    assert "not recorded in 1 test" in "".join(coverage_lines(coverage))


def test_only_a_test_that_calls_a_tool_can_assert_on_its_calls():
    forbids = passing("a", asserted=["a", "b", "retired"], tools=["a", "b"])
    coverage = measure([forbids, passing("b")])

    assert (coverage.never_asserted, coverage.never_offered) == (["b"], ["retired"])


def test_transitions_join_rounds_and_never_the_calls_of_one_round():
    coverage = measure([passing(["a", "b"], "c", "c")])

    assert coverage.transitions == {("a", "c"): 1, ("b", "c"): 1, ("c", "c"): 1}


def test_excluded_tools_leave_every_figure():
    test = passing("a", "debug_x", asserted=["debug_y"], tools=["a", "debug_x", "debug_y"])
    coverage = measure([test], exclude=["debug_*"])

    assert (coverage.paths, coverage.excluded) == (2, ["debug_x", "debug_y"])
    assert (coverage.transitions, coverage.never_offered) == ({}, [])


def test_options_are_found_through_references_unions_and_lists():
    line = {"properties": {"tax": {"enum": [0, 1, True]}, "note": {}}, "required": ["tax"]}
    schema = {
        "$defs": {"Tone": {"enum": ["firm", "soft"]}, "Line": line},
        "properties": {
            "tone": {"anyOf": [{"$ref": "#/$defs/Tone"}, {"type": "null"}]},
            "limit": {"type": ["integer", "null"]},
            "lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
        },
        "required": ["tone", "limit", "lines"],
    }
    tool = only_tool(schema, {"tone": "firm", "limit": None, "lines": [{"tax": 1.0}]}, "not JSON")

    assert tool.optional == {"tone": True, "limit": False, "lines[].note": False}
    assert [name for name, used in tool.choices.items() if used] == ['tone="firm"', "lines[].tax=1"]
    assert len(tool.choices) == 5


@pytest.mark.parametrize(
    "schema",
    [
        {"properties": {"a": {"$ref": "#"}}},
        {"properties": {"a": {"$ref": "#/$defs/gone"}}},
        {"properties": {"a": {"$ref": "other.json"}}},
        {"properties": {"a": True}, "required": True, "anyOf": 3, "enum": "x"},
    ],
)
def test_a_recursive_or_broken_schema_is_read_as_far_as_it_goes(schema):
    assert only_tool(schema, {"a": 1}).optional == {"a": True}


def test_definitions_that_multiply_are_cut_off():
    def level(n):
        return {"properties": {name: {"$ref": f"#/$defs/{n + 1}"} for name in "abcd"}}

    schema = {**level(0), "$defs": {str(n): level(n) for n in range(1, 40)}}

    assert len(only_tool(schema, {}).optional) == MOST_PLACES - 1


def test_unions_that_multiply_at_one_place_are_cut_off_too():
    def level(n):
        return {"anyOf": [{"properties": {"a": {"$ref": f"#/$defs/{n + 1}"}}} for _ in range(2)]}

    schema = {**level(0), "$defs": {str(n): level(n) for n in range(1, 60)}}

    assert only_tool(schema, {"a": {"a": 1}}).optional["a.a"]


def test_a_near_miss_never_rounds_up_to_the_target():
    coverage = measure([passing("a", "b", "c", did("c", error="boom"))])

    assert coverage.shortfall(66.66) is None
    assert "is 66.6% (4 of 6 paths), below the required 66.7%" in coverage.shortfall(66.7)
    assert "no tool" in measure([]).shortfall(1)


def test_names_cannot_drive_the_terminal():
    name = "a\x1b[2J\n"
    text = "".join(coverage_lines(measure([passing(name, name, asserted=["\x07"])])))

    assert text.isprintable()


@pytest.mark.parametrize(("text", "percent"), [("94", 94), (" 94.5 %", 94.5), ("1%", 1), ("0", 0)])
def test_a_percentage_is_read_as_people_write_it(text, percent):
    assert parse_percent(text) == percent


@pytest.mark.parametrize("text", ["0.94", "1.0", "101", "-1", "nan", ""])
def test_a_share_or_nonsense_is_no_percentage(text):
    with pytest.raises(ValueError, match=r"percentage|looks like a share"):
        parse_percent(text)
