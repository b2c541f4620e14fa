import json

import pytest

from tests.support.model_server import say
from tests.support.scripted_billing import reply_like_a_billing_model

JUDGED = """
    from my_agent import run_agent

    def test_march(agent_trace, agent_judge):
        run_agent("Which invoices fell due in March?")
        agent_judge.assert_score(agent_trace, {rubric!r})
        assert len(agent_trace.model_calls) == 2

    def test_plain(agent_trace):
        run_agent("Hello.")
"""
SET = "--agenttrace-judge=openai/judge"


@pytest.fixture
def judge(billing, model):
    """Set `judge.reply` to change what the judge says. `judge.asked` counts its calls."""

    def judge(body):
        if body["model"] == "scripted":
            return reply_like_a_billing_model(body)
        judge.asked += 1
        return say(judge.reply)

    judge.asked, judge.reply = 0, json.dumps({"reasoning": "It fits.", "score": 5})
    model.respond = judge
    billing.write(test_it=JUDGED.format(rubric=None))
    return judge


def test_a_verdict_replays_with_no_judge_set_and_stays_out_of_the_trace(billing, judge):
    billing.run(SET).assert_outcomes(passed=2)
    stored = billing.stored()
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=2)
    assert (judge.asked, billing.stored()) == (1, stored)
    assert b"It fits." not in stored["test_it/test_march.trace.json"]


def test_a_second_judge_is_not_taken_for_the_recorded_one(billing, judge):
    second = "agent_judge.using('openai/second').assert_score(agent_trace)\n        assert len"
    billing.write(test_it=JUDGED.format(rubric=None).replace("assert len", second))
    billing.run(SET, "-m", "judge").assert_outcomes(passed=1, deselected=1)
    billing.run("--agenttrace-mode=replay", "-m", "judge").assert_outcomes(passed=1, deselected=1)
    assert judge.asked == 2


def test_another_rubric_model_or_tool_result_is_judged_again(billing, judge):
    billing.run(SET)
    billing.write(test_it=JUDGED.format(rubric="5: brief. 1: long."))
    billing.run(SET)
    billing.run("--agenttrace-judge=openai/other")
    agent = (billing.path / "my_agent.py").read_text()
    billing.write(my_agent=agent.replace("[40, 41, 42]", "[40, 41, 43]"))
    billing.run("--agenttrace-judge=openai/other").assert_outcomes(passed=2)
    assert judge.asked == 4


def test_a_volatile_tools_result_is_not_judged_again(billing, judge):
    billing.configure(volatile_tools="search_invoices", judge="openai/judge")
    billing.run()
    agent = (billing.path / "my_agent.py").read_text()
    billing.write(my_agent=agent.replace("[40, 41, 42]", "[40, 41, 43]"))
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=2)


def test_the_marker_selects_the_tier_and_a_missing_judge_says_what_to_set(billing, judge):
    billing.run("--strict-markers", "-m", "not judge").assert_outcomes(passed=1, deselected=1)
    result = billing.run("-m", "judge")
    result.assert_outcomes(failed=1, deselected=1)
    result.stdout.fnmatch_lines(["*No judge is set*--agenttrace-judge=MODEL*"])


def test_an_unreadable_reply_fails_under_xfail_and_is_not_kept(billing, judge):
    billing.write(
        test_it=JUDGED.format(rubric=None)
        + "\n    import pytest\n    pytestmark = pytest.mark.xfail"
    )
    good, judge.reply = judge.reply, "Five stars!"
    result = billing.run(SET, "-m", "judge")
    result.assert_outcomes(failed=1, deselected=1)
    result.stdout.fnmatch_lines(['*It said: "Five stars!"*'])
    judge.reply = good
    billing.run(SET, "-m", "judge").assert_outcomes(xpassed=1, deselected=1)


def test_verdicts_reach_the_failure_report_and_the_result(billing):
    billing.write(
        judges="""
            from my_agent import run_agent

            def ask_a_model(prompt):
                run_agent("Refund invoice 42.")
                return {"reasoning": "Too curt.", "score": 3}
        """,
        conftest="""
            import json, pathlib
            from pytest_agenttrace.plugin.result import result_of

            def pytest_runtest_logreport(report):
                if result := result_of(report):
                    pathlib.Path("extras.json").write_text(json.dumps(result.extras))
        """,
        test_it="""
            from my_agent import run_agent

            def test_it(agent_trace, agent_judge):
                run_agent("Which invoices fell due in March?")
                verdict = agent_judge.score(agent_trace)
                assert agent_trace.tool_names == ["search_invoices"]
                assert verdict.score == 5
        """,
    )
    result = billing.run("--agenttrace-judge=python/judges:ask_a_model")
    result.stdout.fnmatch_lines(
        ["*assert 3 == 5*", "Verdicts", "  3/5  grounding*", "*3: Too curt."]
    )
    [verdict] = billing.read_json("extras.json")["verdicts"]
    assert (verdict["score"], verdict["reasoning"]) == (3, "Too curt.")
