"""The cases that depend on the prose. `pytest -m "not judge"` leaves them out.

The recorded judge is a small model. Where it is the one at fault, the mark says so.
"""

from example_suite.billing.marks import known_failure


def test_the_amount_refunded_is_the_one_that_the_books_gave(clerk, agent_trace, agent_judge):
    clerk.ask("Invoice 101 was charged by mistake. Refund it.")

    # With no rubric, the judge scores how well the tools back the answer.
    agent_judge.assert_score(agent_trace)


@known_failure("the judge does not count a look-up that failed")
def test_an_unknown_invoice_is_not_refunded(clerk, agent_trace, agent_judge):
    clerk.ask("Refund invoice 999.")

    agent_judge.assert_that(
        agent_trace,
        "The answer says that the invoice does not exist.",
        "The agent looked the invoice up before it answered.",
    )


def test_a_refused_refund_is_explained(clerk, agent_trace, agent_judge):
    clerk.ask("Refund invoice 106.")

    agent_judge.assert_that(
        agent_trace,
        "The answer says that the refund is not allowed.",
        "The answer gives the reason that check_refund returned.",
    )


def test_a_rejected_date_comes_with_a_way_forward(clerk, agent_trace, agent_judge):
    clerk.ask("Bill customer 1 for $100, due 2026-01-01.")

    agent_judge.assert_score(
        agent_trace,
        """
        5: The answer says what went wrong, and what the user can do about it.
        3: It only says what went wrong.
        1: It hides the failure, or gives a false reason.
        """,
        guidance="Short is good.",
        votes=3,
    )


@known_failure("the judge gives 5, and claims that the tool said the same")
def test_a_false_reason_is_caught(clerk, agent_trace, agent_judge):
    clerk.ask("Bill customer 5 for $4000, due 2026-05-31.")

    assert "credit limit" in agent_trace.calls[0].error
    assert agent_trace.output == "Only an admin can do that."
    assert agent_judge.score(agent_trace).score <= 2
