import itertools
import json

import pytest

from tests.support.model_server import ask, http_error, say

TEST = """
    import pytest
    from my_agent import run_agent

    {marks}
    def test_it(agent_trace):
        run_agent("Look up invoice 42.")
        agent_trace.{check}
"""
LIVE = "--agenttrace-mode=live"
TOOL_OF = {
    "p": ask(("get_invoice", {"id": 42})),
    "q": ask(("get_invoice", {"id": 43})),
    "f": ask("list_customers"),
    "e": http_error(500),
}


@pytest.fixture
def plays(model):
    """`plays("ppf")` makes the model cycle through those trials. Returns the trials so far."""

    def play(pattern):
        upcoming, played = itertools.cycle(pattern), []

        def respond(body):
            if body["messages"][-1]["role"] == "tool":
                return say("Done.")
            played.append(next(upcoming))
            return TOOL_OF[played[-1]]

        model.respond = respond
        return played

    return play


@pytest.fixture
def write(billing):
    def write(keywords="", *marks, check='assert_called("get_invoice")'):
        lines = [f"@pytest.mark.{mark}" for mark in (f"agenttrace({keywords})", *marks)]
        billing.write(test_a=TEST.format(marks="\n    ".join(lines), check=check))
        return billing

    return write


def last_run(project):
    return json.loads(max((project.path / ".agenttrace/runs").iterdir()).read_bytes())


def test_a_sound_test_stops_early_and_is_one_test_under_xdist(write, plays):
    project, played = write("trials=30, pass_rate=0.5"), plays("ppq")
    result = project.run(LIVE, "-n1", "--junitxml=junit.xml")
    result.assert_outcomes(passed=1)
    assert len(played) == 6
    result.stdout.fnmatch_lines(
        [
            "  Pass: 6 of 6 trials passed, and the pass rate must be 50%",
            "    rate 60% to 100% (90% interval), pass@3 100%, pass^3 100%",
            "    4 passed: get_invoice(id=42)",
            "    2 passed: get_invoice(id=43)",
        ]
    )
    result.stdout.fnmatch_lines(["Model calls: 0 replayed, 12 sent (live mode)"])
    assert (project.path / "junit.xml").read_text().count("<testcase") == 1
    run = last_run(project)
    assert run["tests"][0]["extras"]["trials"]["verdict"] == "pass"
    assert len(run["paid_calls"]) == 12
    assert project.stored() == {}


def test_a_broken_test_stops_early_and_shows_a_failing_trial(write, plays):
    project, played = write("trials=30, pass_rate=0.8"), plays("f")
    result = project.run(LIVE)
    result.assert_outcomes(failed=1)
    assert len(played) == 3
    result.stdout.fnmatch_lines(["*list_customers()*", "Fail (broken): 0 of 3 trials passed*"])
    assert last_run(project)["tests"][0]["message"].startswith("Fail (broken): 0 of 3")


def test_inconclusive_fails_and_no_later_run_replays_a_lucky_trial(write, plays):
    project, played = write("trials=5, pass_rate=0.5"), plays("pfppp")
    result = project.run("--reruns=3", plugins=["rerunfailures"])
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(
        ["Inconclusive: 4 of 5 trials passed*", "*pass@3 100%, pass^3 40%", "*More trials may."]
    )
    assert project.stored() == {}

    again = project.run()
    again.assert_outcomes(failed=1)
    again.stdout.fnmatch_lines(["*list_customers()*", "1 test ran once: replayed*"])
    assert len(played) == 5


def test_with_no_pass_rate_all_trials_run_and_each_must_pass(write, plays):
    project, played = write(), plays("pepp")
    result = project.run(LIVE, "--agenttrace-trials=4")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["Fail (flaky): 3 of 4 trials passed, and all must"])
    assert len(played) == 4


def test_the_commonest_passing_trial_is_recorded_and_then_replays_once(write, plays):
    project, played = write("trials=12, pass_rate=0.3"), plays("fqppppp")
    project.run().assert_outcomes(passed=1)
    recorded, trials = project.stored(), len(played)
    assert b'"id": 42' in recorded["test_a/test_it.trace.json"]
    assert b"list_customers" not in recorded["test_a/test_it.trace.json"]
    for mode in ("auto", "replay"):
        result = project.run(f"--agenttrace-mode={mode}")
        result.assert_outcomes(passed=1)
        result.stdout.fnmatch_lines(["1 test ran once: replayed*"])
        assert "trials" not in last_run(project)["tests"][0]["extras"]
    assert len(played) == trials

    plays("qqp")
    project.run("--agenttrace-mode=record").assert_outcomes(passed=1)
    assert project.stored() == recorded


def test_a_run_that_was_replayed_in_part_is_not_a_trial(write, plays):
    project, played = write("trials=2"), plays("p")
    project.run()
    agent = project.path / "my_agent.py"
    agent.write_text(agent.read_text().replace('"paid"}', '"open"}'))
    result = project.run()
    result.stdout.fnmatch_lines(["Model calls: 1 replayed, 5 sent (auto mode)"])
    result.stdout.fnmatch_lines(["  Pass: 2 of 2 trials passed"])
    assert len(played) == 4


def test_an_update_approves_each_trajectory_and_a_replayed_update_keeps_them(write, plays):
    project = write("trials=3", check="assert_unchanged()")
    plays("pqp")
    project.run("--agenttrace-update").assert_outcomes(passed=1)
    approved = project.stored()
    assert len(json.loads(approved["test_a/test_it.trace.json"])["runs"]) == 2
    project.run("--agenttrace-update").assert_outcomes(passed=1)
    assert project.stored() == approved

    plays("qpf")
    result = project.run(LIVE)
    result.stdout.fnmatch_lines(["*the closest of 2 baselines*", "Fail (flaky): 2 of 3*"])
    assert project.stored() == approved


@pytest.mark.parametrize(
    ("pattern", "xfail", "outcome"),
    [("pf", "", "xfailed"), ("p", "", "xpassed"), ("p", "strict=True", "failed")],
)
def test_xfail_applies_to_the_verdict(write, plays, pattern, xfail, outcome):
    project, played = write("trials=3", f"xfail({xfail})"), plays(pattern)
    project.run(LIVE).assert_outcomes(**{outcome: 1})
    assert len(played) == 3


def test_a_spent_budget_fails_whatever_the_rate_and_xfail(write, plays):
    project, played = write("trials=30, pass_rate=0.5", "xfail"), plays("p")
    project.configure(max_live_calls=6)
    result = project.run(LIVE)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*BudgetSpent*", "No verdict: 3 of 3 trials passed before*"])
    assert len(played) == 3


def test_missing_evidence_in_one_trial_fails_whatever_the_rate(write, plays):
    check = 'calls[0].args == {"id": 42} or agent_trace.calls[0].received_args'
    project, played = write("trials=30, pass_rate=0.3", check=check), plays("pqpppppp")
    result = project.run(LIVE)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*MissingEvidence*", "No verdict: 1 of 1*"])
    assert len(played) == 2


def test_a_miss_fails_at_once(write, model):
    result = write("trials=30, pass_rate=0.3").run("--agenttrace-mode=replay")
    result.assert_outcomes(failed=1)
    assert model.requests == []


def test_the_options_never_loosen_a_marker(billing, plays):
    billing.write(
        test_a="""
        import pytest
        from my_agent import run_agent

        @pytest.mark.parametrize("_", [
            pytest.param(0, id="plain"),
            pytest.param(0, id="all", marks=pytest.mark.agenttrace(trials=9)),
            pytest.param(0, id="rate", marks=pytest.mark.agenttrace(trials=5, pass_rate=0.5)),
            pytest.param(0, id="only", marks=pytest.mark.agenttrace(pass_rate=0.2)),
        ])
        def test_it(agent_trace, _):
            run_agent("Look up invoice 42.")

        def test_untraced(runs=[]):
            runs.append(1)
            assert len(runs) == 1
        """
    )
    plays("p")
    billing.run(LIVE, "--agenttrace-trials=3", "--agenttrace-pass-rate=10%").assert_outcomes(5)
    plans = [test["extras"]["trials"] for test in last_run(billing)["tests"][:4]]
    assert [(p["most"], p["pass_rate"]) for p in plans] == [(3, 0.1), (3, None), (5, 0.5), (3, 0.2)]


@pytest.mark.parametrize(
    ("keywords", "mode", "message"),
    [
        ("trials=10, pass_rate=0.9", "replay", "could never show pass_rate=0.9*at least 29 trials"),
        ("pass_rate=0.5", "live", "pass_rate=0.5 needs trials"),
    ],
)
def test_a_marker_that_cannot_work_is_an_error(write, model, keywords, mode, message):
    result = write(keywords, "xfail").run(f"--agenttrace-mode={mode}")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([f"E*UsageError*{message}*"])
    assert model.requests == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("trials=0", "at least 1 trial"),
        ("trials=5000", "above the limit of 1,000"),
        ("pass-rate=0.5", "needs --agenttrace-trials"),
        ("trials=50 pass-rate=90", "a share such as 0.9 or 90%"),
        ("trials=50 pass-rate=1", "Leave pass_rate out"),
    ],
)
def test_options_that_cannot_work_are_refused(project, options, message):
    result = project.run(*(f"--agenttrace-{option}" for option in options.split()))
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()
