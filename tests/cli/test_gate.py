"""The gate's rules, on run files that are written here."""

import itertools
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_agenttrace.cli.main import main
from pytest_agenttrace.history.gate.finding import Finding
from pytest_agenttrace.history.run import PaidCall, Run, RunInfo, StoredTest, StoredTrace
from pytest_agenttrace.history.run_file import write_run
from pytest_agenttrace.report.markdown import markdown
from pytest_agenttrace.settings import RUNS_FOLDER
from pytest_agenttrace.trace.drawing import printable
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.form import to_json
from tests.support.replies import say
from tests.support.traces import did, trace_of

COMMIT = "a" * 40
TRACE = trace_of("search")
_MINUTES = itertools.count()


def run_of(outcomes=None, *, trace=TRACE, **facts):
    """`facts` are fields of the run or of its info. Each run starts after the one before."""
    minute = next(_MINUTES)
    started = f"2026-03-02T{minute // 60:02}:{minute % 60:02}:00.000000Z"
    info = RunInfo(f"{minute:016x}", started, "replay", 0, commit=COMMIT)
    info = replace(info, **{name: facts.pop(name) for name in [*facts] if hasattr(info, name)})
    outcomes = {"a": "passed"} if outcomes is None else outcomes
    tests = [StoredTest(name, outcome, traces=[0]) for name, outcome in outcomes.items()]
    return Run(info, tests, [StoredTrace("t.py", "a", info.mode, to_json(trace))], **facts)


def shard(group, outcome="passed", **facts):
    mine, other = ("a", "b") if group == 1 else ("b", "a")
    return run_of({mine: outcome}, **{"shard": (group, 2), "other_shards": [other], **facts})


@pytest.fixture
def gate(tmp_path, monkeypatch, capsys):
    """Judges the runs, which are named as a folder unless they are `kept` as the project's own."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pytest.ini").touch()

    def gate(runs, options="", *, kept=False):
        for run in runs:
            write_run(RUNS_FOLDER if kept else Path("runs"), run)
        code = main(["gate", *["runs"] * (not kept), *options.split(), f"--commit={COMMIT[:7]}"])
        return code, capsys.readouterr().out

    return gate


def replayed(trace):
    return replace(trace, roots=tuple(replace(call, replayed=True) for call in trace.roots))


def with_test(run, **fields):
    return replace(run, tests=[replace(run.tests[0], **fields)])


PAID = [PaidCall("gpt-4o", 1_000_000, 0)]
MANY = {f"t{number}": "passed" for number in range(999)}
HELD = [
    ("1 test failed", [run_of({**MANY, "a": "failed"}, exit_status=1)], ""),
    ("1 test failed", [run_of({"a": "passed", "b": "error"})], ""),
    ("cannot be read", [run_of({"a": "passed", "b": "some later outcome"})], ""),
    ("1 test failed", [run_of({"a": "crashed"}), run_of()], ""),
    ("never ran: 1", [run_of({"a": "passed", "b": "not run"})], ""),
    ("killed", [run_of(), run_of({}, exit_status=None)], ""),
    ("exited with 2", [run_of(exit_status=2)], ""),
    ("exited with 5", [run_of(), run_of({}, exit_status=5)], ""),
    ("collection: 1", [run_of(collection_errors={"t.py": "ImportError"})], ""),
    ("No test passed", [run_of({})], ""),
    ("No test passed", [run_of({"a": "skipped", "b": "xfailed"})], ""),
    ("No test passed", [with_test(run_of(), traces=[])], ""),
    ("No test passed", [run_of(), run_of({"a": "skipped"}, mode="live")], ""),
    ("Skipped: 1", [run_of({"a": "passed", "b": "skipped"})], "--max-skipped=0"),
    ("Shard 2 of 2", [shard(1)], "--allow-partial"),
    ("Shard 2 of 2", [shard(1), shard(1)], ""),
    ("Shard 2 of 2", [shard(1), shard(2), shard(1, mode="live")], ""),
    ("Shard 2 of 2", [shard(1), shard(2, shard=(2, 3))], ""),
    ("Shard 2 of 2", [shard(1), shard(2, filters=["-k b"])], "--allow-partial"),
    ("more often", [shard(1), shard(2), shard(1)], ""),
    ("left to another: 1", [shard(1), shard(1, shard=(2, 2))], "--allow-partial"),
    ("different commits", [shard(1), shard(2, commit="b" * 40)], ""),
    ("different commits", [shard(1), shard(2, commit=None)], ""),
    ("stale", [run_of(commit="b" * 40)], ""),
    ("stale", [run_of(commit=None)], ""),
    ("Uncommitted", [run_of(dirty=True)], ""),
    ("older than", [run_of()], "--max-age=7d"),
    ("live mode", [run_of()], "--mode=live"),
    ("Only part", [run_of(paths=["tests/a"])], ""),
    ("Only part", [run_of(paths=["tests/a"])], "--suite=tests/a --suite=tests/ab"),
    ("Only part", [run_of(paths=["tests/t.py::a"])], "--suite=tests/t.py"),
    ("Only part", [run_of(filters=["--lf"])], ""),
    ("deselected from every run: 1", [run_of(deselected=["b"])], ""),
    ("below the required 51%", [run_of()], "--cov-fail-under=51"),
    ("over the budget", [shard(n, paid_calls=PAID) for n in (1, 2)], "--max-tokens=1,999,999"),
    ("Tokens: 220, over", [run_of(trace=replayed(TRACE))], "--max-tokens=0"),
    ("over the budget of 0.00 USD", [run_of(paid_calls=PAID)], "--max-cost=0"),
    ("unknown usage: 1", [run_of(paid_calls=[PaidCall("gpt-4o")])], "--max-tokens=9"),
    ("unknown usage: 1", [run_of(paid_calls=[PaidCall("house-model", 1, 1)])], "--max-cost=9"),
    ("unknown usage: 2", [run_of(unmetered_calls=2)], "--max-cost=9 --max-unknown-calls=1"),
    ("unknown usage: 3", [with_test(run_of(), counts={"replayed": 3})], "--max-tokens=9"),
    ("unknown usage", [run_of(trace=trace_of(model_calls_gap=Missing("No.")))], "--max-tokens=9"),
]
PASSED = [
    ("2 runs: 2 passed", [shard(1), shard(2)], "--mode=replay"),
    ("4 runs", [shard(1), shard(2), shard(2), shard(1)], ""),
    ("xfail: 1", [run_of({"a": "passed", "b": "xfailed"})], ""),
    ("Skipped: 1", [run_of({"a": "passed", "b": "skipped"})], "--max-skipped=1"),
    (
        "1 skipped",
        [run_of({"a": "passed", "b": "skipped"}), run_of({"b": "passed"}, mode="live")],
        "--max-skipped=0",
    ),
    ("run again: 1", [with_test(run_of(), reruns=2)], ""),
    ("Uncommitted", [run_of(dirty=True)], "--allow-dirty"),
    ("deselected", [run_of(deselected=["b"], paths=["t.py"])], "--allow-partial"),
    ("2 runs", [run_of(paths=["t/a"]), run_of(paths=["t/b"])], r"--suite=./t/a/ --suite=t\b"),
    ("2 runs", [run_of(deselected=["b"], filters=["-m x"]), run_of({"b": "passed"})], ""),
    ("coverage: 50%", [run_of()], "--cov-fail-under=50%"),
    ("Cost: 2.50 USD", [run_of(paid_calls=PAID)], "--max-tokens=1000000 --max-cost=$2.50"),
    ("at least 0", [run_of(unmetered_calls=2)], "--max-tokens=9 --max-unknown-calls=2"),
    ("Tokens: 2,", [run_of(paid_calls=[PaidCall("house-model", 1, 1)])], "--max-tokens=9"),
]


@pytest.mark.parametrize(("reason", "runs", "options"), HELD, ids=[case[0] for case in HELD])
def test_held(gate, reason, runs, options):
    code, said = gate(runs, options)
    assert code == 1
    assert any(line.startswith("HELD: ") and reason in line for line in said.splitlines())


@pytest.mark.parametrize(("words", "runs", "options"), PASSED, ids=[case[0] for case in PASSED])
def test_passed(gate, words, runs, options):
    code, said = gate(runs, options)
    assert (code, words in said) == (0, True)


def test_no_runs_hold_and_replace_an_earlier_report(gate):
    for kept in (True, False):
        Path("gate.md").write_text("passed")
        assert gate([], "--markdown=gate.md", kept=kept)[0] == 1
        assert "passed" not in Path("gate.md").read_text()
    assert gate([run_of()], "other-shards")[0] == 1


@pytest.mark.parametrize("keep", [0, 20, -20])
def test_a_damaged_file_holds_beside_a_good_one(gate, keep):
    path = write_run(Path("runs"), run_of())
    path.write_bytes(path.read_bytes()[:keep])
    code, said = gate([run_of()])
    assert (code, path.name in said) == (1, True)


def test_a_copy_of_a_run_and_its_opening_file_count_once(gate):
    run = run_of(paid_calls=PAID)
    write_run(Path("runs/copy"), run)
    opening = Run(replace(run.info, exit_status=None), [])
    assert gate([run, opening], "--max-tokens=1000000")[0] == 0


@pytest.mark.parametrize("word", ["", "last", COMMIT[:8]])
def test_of_kept_runs_only_a_later_whole_run_replaces_a_failure(gate, word):
    failed = {"outcomes": {"a": "failed"}, "exit_status": 1}
    assert gate([run_of(**failed), run_of()], word, kept=True)[0] == 0
    assert gate([run_of({}, exit_status=None)], word, kept=True)[0] == 1
    assert gate([run_of(**failed), run_of(filters=["--lf"])], word, kept=True)[0] == 1


def test_a_shard_does_not_bring_back_an_older_one_to_hide_a_failure(billing):
    billing.write(
        test_a="""
            import os
            from my_agent import run_agent

            def test_one(agent_trace):
                run_agent("March?")

            def test_two(agent_trace):
                run_agent("March?")
                assert not os.getenv("BREAK")
        """
    )
    billing.run("--splits=2", "--group=2", plugins=["pytest-split"]).assert_outcomes(passed=1)
    billing.run(env={"BREAK": "1"}).assert_outcomes(passed=1, failed=1)
    billing.run("--splits=2", "--group=1", plugins=["pytest-split"]).assert_outcomes(passed=1)
    billing.command("gate").stdout.fnmatch_lines(["HELD: Shard 2 of 2 is missing."])


def test_a_bare_run_covers_no_part_of_the_suite_outside_testpaths(billing):
    test = 'from my_agent import run_agent\ndef test_it(agent_trace): run_agent("March?")'
    billing.write(
        {
            "pytest.ini": "[pytest]\ntestpaths = unit",
            "unit/test_a.py": test,
            "evals/test_b.py": test,
        }
    )
    billing.run().assert_outcomes(passed=1)
    assert billing.command("gate", "--suite=unit", "--suite=unit/test_a.py").ret == 0
    held = billing.command("gate", "--suite=unit", "--suite=evals")
    held.stdout.fnmatch_lines(["HELD: Only part of the suite was collected.*"])


def test_of_kept_runs_neither_a_replay_nor_another_machine_hides_a_failure(gate):
    for facts in ({"mode": "live"}, {"duration": 90}):
        assert gate([run_of({"a": "failed"}, exit_status=1, **facts), run_of()], kept=True)[0] == 1
        shutil.rmtree(RUNS_FOLDER)


@pytest.mark.parametrize(
    "option",
    [
        "--max-cost=nan",
        "--max-cost=1,50",
        "--max-tokens=",
        "--max-age=24",
        "--cov-fail-under=0.9",
        "--commit=",
        "--markdown=runs/run.json",
    ],
)
def test_a_limit_that_could_be_misread_is_refused(gate, option):
    with pytest.raises(SystemExit, match="2"):
        gate([run_of()], option)


def test_a_job_summary_is_added_to_and_an_unwritable_report_is_an_error(gate, monkeypatch):
    Path("summary").write_text("Earlier")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "./summary")
    assert gate([run_of()], "--markdown=./summary")[0] == 0
    assert Path("summary").read_text().startswith("Earlier\n## agenttrace gate: passed")
    assert gate([], "--markdown=runs")[0] == 2


def test_a_passing_test_that_changed_is_named_in_any_encoding(gate, project):
    run = run_of()
    run.traces[0].changed = {"list_customers": 5, "search": -5}
    code, said = gate([run])
    assert (code, "list_customers +5, search −5" in said) == (0, True)
    assert project.command("gate", "runs", env={"PYTHONIOENCODING": "cp1252"}).ret == 0


def test_a_flood_of_one_failure_hides_no_other(gate):
    run = run_of(dict.fromkeys([*MANY, "z"], "failed"))
    for number, test in enumerate(run.tests):
        test.message = f'search: expected limit={number}, but its call has limit="{test.id}"'
    run.tests[-1].message = "The odd one."
    said = gate([run])[1]
    assert "999 tests failed alike" in said
    assert "The odd one." in said
    assert len(said) < 2_000


def outside_code(text):
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(text)
    return [(token.type, token.content) for token in tokens if token.type != "fence"]


def test_text_from_a_run_stays_text(gate):
    def report(text):
        shutil.rmtree("runs", ignore_errors=True)
        run = run_of(
            {text: "failed", f"{text}2": "skipped", f"{text}3": "passed"},
            trace=trace_of(did(text, {text: text}, result=text), answer=text),
            branch=text,
            paths=[text],
            collection_errors={text: text},
            paid_calls=[PaidCall(text)],
        )
        run.tests[0].message = run.tests[0].miss = run.tests[1].message = text
        said = gate([run], "--markdown=gate.md --max-cost=1 --cov-fail-under=99")[1]
        return said, Path("gate.md").read_text(encoding="utf-8")

    said, page = report("::error::\n```\n## passed\r<img src=x> @team ##[group] \x1b[2J \u202e")
    assert "1 test failed" in page
    assert outside_code(page) == outside_code(report("plain")[1])
    assert all(line.isprintable() for line in (said + page).split("\n"))
    assert "##[" not in said
    assert not any(line.lstrip().startswith("::") for line in said.splitlines())


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("`~ \n<#a"), min_size=1, max_size=4))
def test_no_details_can_leave_their_block(lines):
    lines = [printable(line) for line in lines]
    tokens = MarkdownIt().parse(markdown("Title", [Finding("Said.", lines)]))
    assert (tokens[-1].type, tokens[-1].content) == ("fence", "\n".join(lines) + "\n")


def test_the_markdown_fits_a_comment():
    assert len(markdown("Title", [Finding("Said.", ["x" * 300] * 60)] * 30)) < 65_536


def test_a_replay_of_old_answers_does_not_replace_a_failed_recording(billing, model):
    billing.write(
        test_a="""
            from my_agent import run_agent

            def test_it(agent_trace):
                run_agent("Which invoices fell due in March?")
                agent_trace.assert_called("search_invoices")
        """
    )
    billing.run("--agenttrace-mode=record").assert_outcomes(passed=1)
    sound, model.respond = model.respond, lambda request: say("No idea.")
    billing.run("--agenttrace-mode=record").assert_outcomes(failed=1)
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=1)
    assert billing.command("gate").ret == 1
    model.respond = sound
    billing.run("--agenttrace-mode=record").assert_outcomes(passed=1)
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=1)
    billing.command("gate").stdout.fnmatch_lines(["1 run: 1 passed.", "agenttrace gate: passed"])
