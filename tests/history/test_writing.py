"""The run file that a real pytest run leaves, and the commands on such files."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from pytest_agenttrace.history.choosing import Chooser
from pytest_agenttrace.history.expiry import expire
from pytest_agenttrace.history.git import checkout
from pytest_agenttrace.history.run import PaidCall
from tests.support.replies import ask, http_error, say

SECRET = "hunter2-9f8e7d6c5b4a"
MARCH = """
    from my_agent import run_agent

    def test_march(agent_trace):
        run_agent("Which invoices fell due in March?")
        agent_trace.assert_called("search_invoices")
"""
EVERY_ENDING = """
    import os
    import pytest
    from my_agent import run_agent
    from pytest_agenttrace import capture

    @pytest.fixture(scope="module")
    def refund():
        with capture("refund") as trace:
            run_agent("Refund invoice 42.")
        return trace

    @pytest.fixture
    def leaky():
        yield
        raise OSError("left open")

    def test_one(refund): refund.assert_called("issue_refund")
    def test_two(refund): refund.assert_called("get_invoice")

    def test_fails(agent_trace):
        run_agent("Hello. " + os.environ["LEDGER_TOKEN"])
        raise ValueError(f"{__file__} {os.environ['LEDGER_TOKEN']}")

    def test_teardown(leaky): pass

    @pytest.mark.xfail(reason="known")
    def test_xfails(): assert False

    def test_skips(): pytest.skip("later")
    def test_left_out(): pass
"""


def kept_in(project):
    return Chooser(project.path / ".agenttrace" / "runs").kept


def last_run(project):
    return kept_in(project)[-1].read()


def git(project, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *words], cwd=project.path, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_file_holds_every_ending_and_no_secret_or_machine_path(billing, model, workers):
    billing.write(test_a=EVERY_ENDING, test_b="import pytest\npytest.importorskip('absent')")
    billing.run("-n", workers, "-k", "not left_out", env={"LEDGER_TOKEN": SECRET})
    (file,) = kept_in(billing)
    run = file.read()
    tests = {test.id.removeprefix("test_a.py::test_"): test for test in run.tests}
    assert {name: test.outcome for name, test in tests.items()} == {
        "one": "passed",
        "two": "passed",
        "fails": "failed",
        "teardown": "error",
        "xfails": "xfailed",
        "skips": "skipped",
        "test_b.py": "skipped",
    }
    assert (run.info.exit_status, run.info.filters) == (1, ["-k not left_out"])
    assert run.deselected == ["test_a.py::test_left_out"]
    (shared,) = run.traces_of(tests["one"])
    assert tests["one"].traces == tests["two"].traces
    assert shared.read().tool_names == ["get_invoice", "get_customer", "issue_refund"]
    assert run.prompts[shared.setups[0].prompt].startswith("You are a billing assistant.")
    assert (len(run.paid_calls), run.unmetered_calls) == (len(model.requests), 0)
    text = file.path.read_text(encoding="utf-8")
    assert "ValueError: ./test_a.py [redacted:" in text
    assert SECRET not in text
    assert str(billing.path) not in text


def test_from_a_prompt_edit_to_its_story(billing, model):
    billing.write({".gitignore": "cassettes\n*.pyc\n"}, test_a=MARCH)
    git(billing, "init", "-b", "main")
    for prompt in ("Use search_invoices.", "Look up whatever you need."):
        billing.write({"prompt.md": prompt})
        git(billing, "add", ".")
        git(billing, "commit", "-m", prompt)
        billing.run()
        model.script(ask("list_customers"), say("None."))
    info = last_run(billing).info
    assert (info.commit, info.branch) == (git(billing, "rev-parse", "HEAD"), "main")
    story = ["  - *search_invoices(*", "  + *list_customers()"]
    edit = ["  - Use search_invoices.", "  + Look up whatever you need."]
    billing.command("history", "test_march").stdout.fnmatch_lines(
        ["Last passed in *", f"Then it failed in {info.id[:8]} *", *story, *edit, "*git log *..*"]
    )
    billing.command("diff", "HEAD~1", "main").stdout.fnmatch_lines(
        ["1 of 1 test changed: 1 broke.", "Calls: list_customers +1, search_invoices −1", *edit]
    )


def test_a_cassette_that_the_run_itself_rewrites_is_no_edit(billing):
    billing.write({".gitignore": "*.pyc\n"}, test_a=MARCH)
    billing.run("-o", "agenttrace_keep_runs=0")
    billing.write({"prompt.md": "Another prompt."})
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(billing, *words)
    billing.run().assert_outcomes(passed=1)
    assert not last_run(billing).info.dirty
    ignored = None, Path("cassettes"), billing.path / "cassettes", Path("../elsewhere")
    found = [checkout(billing.path, ignoring) for ignoring in ignored]
    assert [code.dirty for code in found] == [True, False, False, True]
    assert {code.commit for code in found} == {git(billing, "rev-parse", "HEAD")}


def test_only_replies_that_the_model_gave_in_that_run_are_live(billing):
    billing.write(test_a=MARCH)
    for mode in ("auto", "auto", "replay", "live"):
        billing.run(f"--agenttrace-mode={mode}").assert_outcomes(passed=1)
    query = "SELECT live, paid_tokens FROM traces JOIN runs USING (run_id) ORDER BY started"
    rows = json.loads(str(billing.command("sql", query, "--format=json").stdout))
    assert [(*row.values(),) for row in rows] == [(True, 30), (False, 0), (False, 0), (True, 30)]


def test_pytest_neither_loads_duckdb_nor_waits_for_the_index(billing):
    check = "import atexit, sys\natexit.register(lambda: print('duckdb' in sys.modules))"
    billing.write(test_a=MARCH, conftest=check)
    billing.run()
    billing.command("sql", "SELECT 1")
    with duckdb.connect(billing.path / ".agenttrace" / "index.duckdb"):
        words = sys.executable, "-m", "pytest", "-p", "agenttrace"
        result = billing.execute(*words, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert (result.ret, result.outlines[-1], len(kept_in(billing))) == (0, "False", 2)


def test_a_killed_or_broken_run_leaves_no_old_pass_as_the_last_word(billing):
    billing.write(test_a=MARCH)
    billing.run()
    billing.write(test_b="import os\ndef test_dies(): os._exit(0)")
    billing.run()
    assert last_run(billing).info.exit_status is None
    billing.write(test_b="import absent")
    billing.run()
    run = last_run(billing)
    assert (run.info.exit_status, list(run.collection_errors)) == (2, ["test_b.py"])
    assert "passed" not in [test.outcome for test in run.tests]


def test_a_run_that_says_nothing_of_an_agent_leaves_no_file(billing):
    billing.write(test_plain="def test_it(): pass")
    billing.run()
    assert not (billing.path / ".agenttrace").exists()
    billing.write(test_a=MARCH)
    billing.run("--collect-only")
    billing.run("-o", "agenttrace_keep_runs=0")
    assert kept_in(billing) == []


def test_a_folder_that_cannot_be_written_changes_no_verdict(billing):
    billing.write({".agenttrace/runs": "a file"}, test_a=MARCH)
    result = billing.run()
    assert result.ret == 0
    result.stderr.fnmatch_lines(["agenttrace: this run is not kept in the history.*"])


def test_naming_the_testpaths_is_running_the_whole_suite(billing):
    ini = "[pytest]\ntestpaths = suite/*\nagenttrace_keep_runs = 1"
    billing.write({"pytest.ini": ini, "suite/a/test_a.py": MARCH, "suite/b/test_b.py": MARCH})
    billing.run("suite", "--agenttrace-update")
    assert [(file.info.paths, file.info.update) for file in kept_in(billing)] == [([], True)]
    billing.run("suite/a")
    assert [(f.info.paths, f.info.update) for f in kept_in(billing)] == [(["suite/a"], False)]


@pytest.mark.parametrize("workers", [[], ["-n1", "--dist=loadgroup"]])
def test_a_test_that_a_plugin_drops_in_silence_holds_the_gate(billing, workers):
    billing.write(
        conftest="""
            def pytest_collection_modifyitems(items):
                del items[1:]
        """,
        test_a="""
            import pytest
            from my_agent import run_agent

            @pytest.mark.xdist_group("one")
            def test_kept(agent_trace):
                run_agent("March?")

            def test_dropped():
                assert False
        """,
    )
    billing.run(*workers).assert_outcomes(passed=1)
    gate = billing.command("gate")
    assert gate.ret == 1
    gate.stdout.fnmatch_lines(["HELD: Tests deselected from every run: 1.*", "*::test_dropped"])


def test_a_refused_request_is_not_paid_for(billing, model):
    retrying = (billing.path / "my_agent.py").read_text().replace("max_retries=0", "max_retries=1")
    billing.write(test_a=MARCH, my_agent=retrying)
    model.script(http_error(429))
    billing.run().assert_outcomes(passed=1)
    run = last_run(billing)
    assert (run.paid_calls, run.unmetered_calls) == ([PaidCall("scripted", 10, 5)] * 2, 0)


def test_the_summary_counts_a_shared_capture_once_under_xdist(billing, model):
    billing.write(test_a=EVERY_ENDING)
    chosen = "-k", "one or two"
    billing.run(*chosen).assert_outcomes(passed=2)
    model.script(ask("get_invoice", "list_customers"), ask("issue_refund"), say("Done."))
    billing.run(*chosen, "-n", "2", "--agenttrace-mode=live").stdout.fnmatch_lines(
        ["2 passing tests changed: list_customers +1, get_customer −1"]
    )


def test_expiry_counts_each_mode_alone_and_spares_other_files(kept):
    live = [kept.add(day, {}) for day in range(3)]
    replays = [kept.add(day, {}, mode="replay") for day in range(3, 9)]
    (mine := kept.folder / "release-1.json").write_bytes(live[0].read_bytes())
    expire(kept.folder, 2)
    assert set(kept.folder.iterdir()) == {*live[1:], *replays[-2:], mine}
