"""Each question's tool calls and answer, checked with no judge."""

import re

import pytest

from example_suite.assistant.agent import answer
from example_suite.assistant.questions import QUESTIONS


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=lambda q: f"{q.kind}-{q.id}")
def test_question(agent_trace, question):
    said = answer(question.text)

    for tool in question.tools:
        agent_trace.assert_called(tool)
    agent_trace.assert_valid_args()
    agent_trace.assert_grounded()
    assert re.search(question.says, said, re.IGNORECASE | re.DOTALL)
