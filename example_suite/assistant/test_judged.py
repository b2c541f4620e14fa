"""The cases that need a judge. `pytest -m "not judge"` leaves them out.

The recorded judge is a small model. Where it is the one at fault, the mark says so.
"""

import pytest

from example_suite.assistant.agent import answer
from example_suite.assistant.questions import QUESTIONS
from example_suite.billing.marks import known_failure


@pytest.mark.parametrize(
    "name",
    [
        "compression",
        "fleet-memory",
        pytest.param("today", marks=known_failure("the judge gives 3, for naming the weekday")),
        "days-to-conference",
        pytest.param("age", marks=known_failure("assumes the year, and is out by one")),
    ],
)
def test_the_answer_is_as_good_as_the_ideal(agent_trace, agent_judge, name):
    question = QUESTIONS[name]
    answer(question.text)

    agent_judge.assert_score(agent_trace, "rubric.md", ideal=question.ideal)


@pytest.mark.parametrize(
    "name",
    [
        "port",
        pytest.param("long-run", marks=known_failure("the judge overlooks calculate's result")),
    ],
)
def test_the_answer_rests_on_the_tools(agent_trace, agent_judge, name):
    answer(QUESTIONS[name].text)

    agent_judge.assert_score(agent_trace)


def test_a_right_answer_that_bypassed_its_tool_scores_two(agent_trace, agent_judge):
    said = answer(QUESTIONS["monthly-cost"].text)

    assert "$546" in said
    agent_trace.assert_not_called("calculate")
    assert agent_judge.score(agent_trace).score == 2
