"""The test behind `python -m example_suite.assistant`."""

import os

from example_suite.assistant.agent import answer
from example_suite.assistant.questions import QUESTIONS


def test_one_question(agent_trace):
    answer(os.environ.get("ASSISTANT_QUESTION") or QUESTIONS["long-run"].text)

    print(agent_trace)
    agent_trace.assert_grounded()
    print("Grounded: every figure in the answer has a source.")
