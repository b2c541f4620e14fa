"""Each question's tool calls and answer, checked with no judge."""

import re
from itertools import cycle

import pytest

from example_suite.assistant.agent import PROMPT, answer, prompt_file
from example_suite.assistant.questions import QUESTIONS
from example_suite.billing.marks import known_failure

# What the recorded model gets wrong with prompt.md. Another prompt has other faults.
KNOWN_FAILURES = {
    "install": "describes a search instead of making one",
    "header-bytes": 'answers "Calculate 72 * 640." instead of calling calculate',
    "connections": 'answers "Calculate 65 * 12." instead of calling calculate',
    "monthly-cost": "gets the right figure, but in its head",
    "queues-in-shards": "gets the right figure, but in its head",
    "legacy-support": "never looks up today's date",
    "conference-ahead": "guesses right, without looking up today's date",
    "age": "assumes the year, and is out by one",
    "lts-years-left": 'never looks up the date, and answers "in 2031 years"',
}

# For --optimize-prompt. The questions are listed by kind, so each split gets some of each.
SPLITS = cycle(["train", "validation", "test"])


def case(question):
    reason = KNOWN_FAILURES.get(question.id) if prompt_file() == PROMPT else None
    marks = [known_failure(reason)] if reason else []
    marks.append(pytest.mark.agenttrace(split=next(SPLITS)))
    return pytest.param(question, id=f"{question.kind}-{question.id}", marks=marks)


@pytest.mark.parametrize("question", [case(question) for question in QUESTIONS.values()])
def test_question(agent_trace, question):
    said = answer(question.text)

    for tool in question.tools:
        agent_trace.assert_called(tool)
    agent_trace.assert_valid_args()
    agent_trace.assert_grounded()
    assert re.search(question.says, said, re.IGNORECASE | re.DOTALL)
