import pytest

from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.build import unheard_model_calls
from pytest_agenttrace.trace.messages import ModelReply
from pytest_agenttrace.trace.records import ModelRecord

BLIND = {"source": "framework", "calls_recorded": False, "text_recorded": False}


def test_a_retried_request_is_one_round(run):
    run.chat("Hi").fails().fails().asks("a").gets("1").fails().says("Done.")
    trace = run.trace()

    assert [call.error for call in trace.model_calls] == [None, None]
    assert (trace.calls[0].round, trace.calls[0].result, len(trace.turns)) == (1, "1", 1)


def test_a_request_that_keeps_failing_is_one_failed_round(run):
    run.chat("Hi").asks("a").gets("1").fails().fails()
    trace = run.trace()

    assert (trace.outcome, trace.output, len(trace.model_calls)) == ("error", None, 2)
    assert (trace.calls[0].result, trace.usage.total_tokens) == ("1", 110)


def test_the_same_question_asked_twice_is_two_rounds(run):
    run.chat("Hi").says("Hello.")
    run.chat("Hi").says("Hello.")

    assert len(run.trace().model_calls) == 2


@pytest.mark.parametrize("orphan", [False, True])
def test_a_span_and_its_retried_exchanges_are_one_round(run, orphan):
    with run.span(ModelRecord, reply=ModelReply(input_tokens=100, output_tokens=10), **BLIND):
        run.chat("Hi").fails().says("Done.", orphan=orphan)

    assert (run.trace().usage.total_tokens, run.trace().output) == (110, "Done.")
    assert unheard_model_calls(run.records) == []


def test_a_span_around_several_model_calls_is_not_counted(run):
    with run.span(ModelRecord, reply=ModelReply(input_tokens=200, output_tokens=20), **BLIND):
        run.chat("Hi").asks("a").gets("1").says("Done.")

    assert (len(run.trace().model_calls), run.trace().usage.total_tokens) == (2, 220)


def test_a_span_written_afterwards_joins_by_response_id(run):
    run.chat("Hi").reply(ModelReply("Done.", id="r1"))
    run.add(ModelRecord, reply=ModelReply(id="r1", input_tokens=5, output_tokens=1), **BLIND)

    assert (len(run.trace().model_calls), run.trace().usage.total_tokens) == (1, 6)


def test_many_calls_at_once_each_find_their_span(run):
    spans = [
        run.add(ModelRecord, reply=ModelReply(output_tokens=n), **BLIND) for n in range(1, 201)
    ]
    for number, span in enumerate(spans, 1):
        run.chat(str(number)).reply(ModelReply("Done.", output_tokens=number))
        span.end = run.tick()

    assert len(run.trace().model_calls) == 200


def test_a_span_with_no_exchange_is_unheard_unless_its_model_is_a_fake(run):
    run.chat("Hi").says("Done.")
    native = run.add(ModelRecord, **BLIND)
    run.add(ModelRecord, scripted=True, **BLIND)

    assert unheard_model_calls(run.records) == [native]


def test_a_reply_in_flight_proves_nothing(run):
    run.chat("Hi").asks("a").gets("1").reply(None).end = None
    trace = run.trace()

    assert (trace.outcome, len(trace.seen_calls)) == ("unfinished", 1)
    for fact in ("calls", "usage", "output", "handoffs"):
        with pytest.raises(MissingEvidence, match="still on its way"):
            getattr(trace, fact)


def test_usage_needs_every_rounds_figures(run):
    run.chat("Hi").asks("a").gets("1").reply(ModelReply("Done."))

    with pytest.raises(MissingEvidence, match=r"Round 2 .*include_usage"):
        _ = run.trace().usage


def test_an_answer_cut_at_the_token_limit_is_unfinished(run):
    run.chat("Hi").reply(ModelReply("Half of", finish_reason="length"))

    assert (run.trace().outcome, run.trace().output) == ("unfinished", "Half of")


def test_a_framework_may_reword_a_reply_but_another_reply_is_another_round(run):
    for reply in (ModelReply("**Done.**"), ModelReply("Other.", input_tokens=1, output_tokens=99)):
        with run.span(ModelRecord, reply=reply, source="framework"):
            run.chat("Hi").says("Done.", orphan=True)

    assert [call.text for call in run.trace().model_calls] == ["Done.", "Other.", "Done."]
