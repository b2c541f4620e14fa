import sys

import pytest

from pytest_agenttrace import AgentRun, Trace, TraceView, call
from tests.expect.views import failure, view_of
from tests.support.traces import did, offered, trace_of


def test_each_read_reflects_the_run_so_far():
    runs = [trace_of("a")]
    view = TraceView(lambda: runs[-1])
    earlier, turn = view.trace, view.turns[0]
    runs.append(trace_of("a", "b", answer="Two."))
    assert view.tool_names == turn.tool_names == ["a", "b"]
    assert (view.input, view.output, view.outcome) == ("Help me.", "Two.", "answer")
    assert view.usage.total_tokens == 110 * len(view.model_calls) == 330
    assert earlier.tool_names == ["a"]


def test_changing_what_was_read_changes_no_verdict():
    trace = view_of(did("a", ids=[2, 1], result=[1]))
    trace.calls.clear()
    trace.tool_names.clear()
    trace.calls_to("a")[0].result.clear()
    trace.assert_called("a").args["ids"].sort()
    trace.assert_calls(call("a", ids=[2, 1]).returning([1]))


def test_a_narrowed_view_asserts_on_one_agent_and_shares_the_log():
    tools = {name: offered(name) for name in ("get_user", "set_user")}
    agents = (
        AgentRun("reader", children=trace_of("get_user").roots),
        AgentRun("writer", children=trace_of("set_user").roots),
    )
    view = TraceView(lambda: Trace(agents, maybe_tools_offered=tools))
    view.agent("reader").assert_calls("get_user")
    view.agent("reader").assert_not_called("set_user")
    failure(view.agent("writer").assert_not_called, "set_user")
    view.calls_to("wipe")
    assert (view.log.passed, view.log.failed) == (2, 1)
    assert view.log.tools == {"get_user", "set_user", "wipe"}
    with pytest.raises(AssertionError, match="Did you mean 'writer'"):
        view.agent("writter")


def test_a_failure_points_at_the_test_and_not_at_the_plugin(billing):
    billing.write(
        test_a="""
        from my_agent import run_agent
        from pytest_agenttrace import call

        def test_limit(agent_trace):
            run_agent("Invoices in March?")
            agent_trace.assert_called(call("search_invoices", limit=str))

        def test_misuse(agent_trace):
            assert call("search_invoices")
        """
    )
    result = billing.run()
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(
        ["E * search_invoices: expected limit=str, but its one call has limit=10 (int)"]
    )
    result.stdout.no_fnmatch_line("*pytest_agenttrace/expect*")


def test_common_patterns_import_nothing_heavy(project):
    script = """
from datetime import date
import sys
from pytest_agenttrace import TraceView, call
call("a", start=date, ids=list[int], note=str | None)
print(sorted({"pydantic", "jsonschema", "deepdiff", "pytest"} & set(sys.modules)))
"""
    assert project.execute(sys.executable, "-c", script).outlines == ["[]"]
