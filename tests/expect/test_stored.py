import pytest

from pytest_agenttrace import FileError, call, load_trace, load_traces, parallel
from tests.dialects.recorded import recorded_file
from tests.docs.test_manual import files_of
from tests.expect.stored_runs import write_runs
from tests.expect.views import failure
from tests.support.pages import REPOSITORY


def test_a_frameworks_export_takes_the_same_assertions(tmp_path):
    trace = load_trace(str(recorded_file("pydantic-ai.native.delegate", tmp_path)))
    trace.assert_calls("ask_researcher", call("search_docs", limit=3), "calculate")
    trace.agent("researcher").assert_calls("search_docs")
    failure(trace.agent("analyst").assert_called, "search_docs")


def test_each_run_in_a_file_is_its_own_trace(tmp_path):
    runs = ("One?", [[("a", {}), ("b", {})]]), ("Two?", [[("ask_user", {})]])
    first, second = load_traces(write_runs(tmp_path / "runs.jsonl", *runs))
    first.assert_calls(parallel("b", "a"))
    assert (second.input, second.tool_names) == ("Two?", ["ask_user"])


def test_a_loader_can_be_told_which_tools_ask_the_user(tmp_path):
    path = write_runs(tmp_path / "run.json", ("Refund.", [[("ask_user", {})]]))
    assert load_trace(path).outcome == "answer"
    assert load_trace(path, clarification_tools=["ask_user"]).outcome == "clarification"


@pytest.mark.parametrize("load", [load_trace, load_traces])
@pytest.mark.parametrize("content", ["", "{", '{"resourceSpans": []}'])
def test_a_file_with_no_run_is_an_error_and_never_an_empty_list(tmp_path, load, content):
    path = tmp_path / "empty.json"
    path.write_text(content)
    with pytest.raises(FileError, match=r"empty\.json"):
        load(path)


def test_the_manuals_rules_catch_a_bad_production_run(billing):
    billing.write(files_of(REPOSITORY / "docs" / "production.md"))
    check, refund = [("get_invoice", {"id": 42})], [("issue_refund", {"amount": 100})]
    (billing.path / "exports").mkdir()
    write_runs(billing.path / "exports" / "day.jsonl", ("A", [check, refund]), ("B", [refund]))
    result = billing.run("test_production.py")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["FAILED *day.jsonl-run-2*"])
