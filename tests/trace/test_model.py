from dataclasses import replace

import pytest

from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.messages import ModelReply


def test_cost_is_at_list_prices_with_cached_input_cheaper(run):
    reply = ModelReply("Done.", input_tokens=1_000_000, output_tokens=1_000_000)
    record = run.chat("Hi").reply(reply)
    assert run.trace().usage.cost == pytest.approx(0.15 + 0.60)

    record.reply = replace(reply, cached_tokens=1_000_000)
    record.request = replace(record.request, model="openai/gpt-4o-mini")
    assert run.trace().usage.cost == pytest.approx(0.075 + 0.60)


def test_an_unknown_model_is_not_free(run):
    record = run.chat("Hi").reply(ModelReply("Done.", input_tokens=1, output_tokens=1))
    record.request = replace(record.request, model="our-own")

    with pytest.raises(MissingEvidence, match="no price for the model 'our-own'"):
        _ = run.trace().usage.cost


def test_changing_a_value_does_not_change_the_trace(run):
    run.chat("Hi").asks(("a", {"ids": [2, 1]})).gets("[2, 1]").says("Done.")
    trace = run.trace()
    trace.calls[0].args["ids"].sort()
    trace.calls[0].result.sort()
    trace.calls.clear()

    assert (trace.calls[0].args, trace.calls[0].result) == ({"ids": [2, 1]}, [2, 1])


def test_an_agent_that_did_not_run_is_a_failure_with_a_suggestion(run):
    with run.agent("billing"):
        run.chat("Hi").says("Done.")

    with pytest.raises(AssertionError, match="Did you mean 'billing'"):
        run.trace().agent("biling")
