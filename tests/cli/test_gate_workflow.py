"""The gate on the files of real pytest runs, and the example workflow."""

import re
import shlex
import shutil
import subprocess

import pytest

from pytest_agenttrace.cli.main import main
from tests.support.model_server import ask, say
from tests.support.pages import REPOSITORY

WORKFLOW = REPOSITORY / "docs/github-actions.yml"
GIT = ("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false")
TESTS = """
    from my_agent import run_agent

    def test_march(agent_trace):
        run_agent("Which invoices fell due in March?")
        assert all(type(call.args["limit"]) is int for call in agent_trace.calls)

    def test_plain():
        pass
"""


def searches_with(limit):
    search = ask(("search_invoices", {"start": "a", "end": "b", "limit": limit}))
    return lambda body: say("Three.") if body["messages"][-1]["role"] == "tool" else search


def commit(project):
    project.execute(*GIT, "add", "--all")
    assert project.execute(*GIT, "commit", "--allow-empty", "-m", "Work").ret == 0


@pytest.fixture
def repo(billing, model, monkeypatch):
    """A committed project, whose one kept run is of no commit."""
    model.respond = searches_with(10)
    billing.write({".gitignore": "__pycache__\n"}, test_a=TESTS)
    billing.run().assert_outcomes(passed=2)
    billing.execute(*GIT, "init")
    commit(billing)
    monkeypatch.chdir(billing.path)
    return billing


@pytest.fixture
def gate(capsys):
    def gate(*words):
        capsys.readouterr()
        return main(["gate", *words]), capsys.readouterr().out

    return gate


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_example():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")


def test_the_examples_command_needs_every_shard_even_an_empty_one(repo, gate):
    command = re.search(r"agenttrace gate (.*?)\n\n", WORKFLOW.read_text(), re.S)[1]
    command = command.replace("$AGENTTRACE_MODE", "live").replace("$GITHUB_STEP_SUMMARY", "s.md")
    words = shlex.split(command.replace("--cov-fail-under 50", "--cov-fail-under 0"))
    (repo.path / "shards").mkdir()
    shutil.rmtree(repo.path / ".agenttrace")
    for group, missing in ((1, "'shards' is not"), (3, "Shards 2, 3 of 3"), (2, "Shard 2 of 3")):
        code, said = gate(*words)
        assert (code, missing in said) == (1, True)
        workers = ["-n1"] * (group == 1)
        options = ("--agenttrace-mode=live", "--splits=3", f"--group={group}", *workers)
        repo.run(*options, plugins=["pytest-split"])
        shutil.move(repo.path / ".agenttrace/runs", repo.path / f"shards/runs-{group}")
    code, said = gate(*words)
    assert (code, "3 runs: 2 passed." in said, "Tokens: 30, against" in said) == (0, True, True)
    assert (repo.path / "s.md").read_text().startswith("## agenttrace gate: passed")
    assert gate(*words, "--cov-fail-under=90")[0] == 1


def test_the_report_names_the_call_that_changed_with_no_history(repo, gate, model):
    shutil.rmtree(repo.path / ".agenttrace")
    model.respond = searches_with("10")
    repo.run("--agenttrace-mode=live", "--agenttrace-trials=2")
    code, said = gate("--markdown=gate.md")
    assert code == 1
    for report in (said, (repo.path / "gate.md").read_text(encoding="utf-8")):
        assert "Fail (broken): 0 of 2 trials passed" in report
        assert re.search(r'~ +search_invoices\(.*limit=10 → "10"', report)


def test_a_pass_holds_only_for_the_code_that_was_run(repo, gate):
    assert "stale" in gate()[1]
    repo.run()
    assert gate()[0] == 0
    assert gate("--max-tokens=29")[0] == 1

    baseline = repo.path / "cassettes/test_a/test_march.trace.json"
    baseline.write_text(baseline.read_text() + "\n")
    assert gate()[0] == 0
    repo.write(test_a=TESTS + "\n    # An edit.")
    assert "HELD: The checkout has edits" in gate()[1]
    assert gate("--allow-dirty")[0] == 0
    commit(repo)
    assert "HELD: The runs are stale" in gate()[1]
    assert gate("--commit=HEAD~")[0] == 0


@pytest.mark.parametrize(
    ("conftest", "options", "reason"),
    [
        ("def pytest_runtest_call(): os._exit(0)", [], "killed"),
        ("def pytest_runtest_call(): pytest.exit('bye', 0)", [], "never ran"),
        ("def pytest_sessionfinish(session): session.exitstatus = 1", [], "exited with 1"),
        ("", ["--setup-only"], "never ran"),
        ("", ["--agenttrace-update"], "proves nothing"),
    ],
)
def test_a_run_that_only_looks_green_holds(repo, gate, conftest, options, reason):
    repo.write(conftest=f"import os, pytest\n{conftest}")
    commit(repo)
    repo.run(*options)
    code, said = gate()
    assert (code, reason in said) == (1, True)
