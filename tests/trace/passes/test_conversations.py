from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.messages import AskedCall, Message, ModelReply, ToolReply
from tests.trace.runs import Run, shape


def results(trace):
    return [call.result for call in trace.calls]


def test_results_come_from_the_next_request(run):
    chat = run.chat("Hi").asks(("search", {"q": 1})).gets('{"hits": 2}')
    chat.asks("a", "b").gets("12", "text").says("Done.")
    trace = run.trace()

    assert shape(trace.roots) == [{1: ["search"]}, {2: ["a", "b"]}, 3]
    assert results(trace) == [{"hits": 2}, "12", "text"]
    assert (trace.input, trace.output, trace.outcome) == ("Hi", "Done.", "answer")


def test_a_preloaded_history_holds_no_calls_even_with_the_same_id(run):
    history = [
        Message("user", "Before"),
        Message("assistant", calls=(AskedCall("call_0", "delete", "{}"),)),
        Message("tool", results=(ToolReply("call_0", "old"),)),
        Message("assistant", "Deleted."),
    ]
    run.chat("Now", history=history).asks("search", ids=["call_0"]).gets("new").says("Done.")
    trace = run.trace()

    assert (trace.tool_names, results(trace), trace.input) == (["search"], ["new"], "Now")


@pytest.mark.parametrize("id_", ["call_0", None, ""])
def test_ids_may_repeat_or_be_absent(run, id_):
    chat = run.chat("Hi").asks("a", "a", ids=[id_] * 2).gets("1", "2")
    chat.asks("a", ids=[id_]).gets("3").says("Done.")

    assert results(run.trace()) == ["1", "2", "3"]


def test_results_may_come_in_another_order(run):
    chat = run.chat("Hi").asks("a", "b").gets("1", "2")
    chat.unsent[1:] = reversed(chat.unsent[1:])
    chat.says("Done.")

    assert results(run.trace()) == ["1", "2"]


def test_parallel_calls_may_be_retold_in_pairs(run):
    chat = run.chat("Hi").asks("a", "b").gets("1", "2")
    first, second = (Message("assistant", calls=(call,)) for call in chat.asked)
    chat.unsent = [first, chat.unsent[1], second, chat.unsent[2]]
    chat.says("Done.")

    assert results(run.trace()) == ["1", "2"]


def test_an_agent_may_trim_its_history(run):
    chat = run.chat("Hi").asks("a").gets("1")
    chat.earlier = None
    chat.says("Done.")

    assert results(run.trace()) == ["1"]


def test_the_provider_may_keep_the_history(run):
    chat = run.chat("Hi")
    chat.reply(ModelReply(id="resp_1", calls=(AskedCall("c", "a", "{}"),)))
    chat.earlier, chat.unsent = None, [Message("tool", results=(ToolReply("c", "1"),))]
    record = chat.reply(ModelReply("Done."))
    record.request = replace(record.request, previous_response_id="resp_1")

    assert results(run.trace()) == ["1"]


def test_results_retold_as_the_users_words_open_no_turn(run):
    chat = run.chat("Hi").asks("a")
    chat.unsent = [Message("assistant", "Calling a"), Message("user", "Observation: 1")]
    chat.says("Done.")

    assert len(run.trace().turns) == 1


def test_each_user_message_is_a_turn(run):
    chat = run.chat("One").asks("a").gets("1").says("First.")
    chat.hears("Two").asks("b").gets("2").says("Second.")
    turns = run.trace().turns

    assert [(turn.input, turn.tool_names, turn.output) for turn in turns] == [
        ("One", ["a"], "First."),
        ("Two", ["b"], "Second."),
    ]
    assert turns[1].usage.total_tokens == 220


def test_turns_inside_one_agent_span_are_split(run):
    with run.agent("clerk"):
        run.chat("One").says("First.").hears("Two").asks("b").gets("2").says("Second.")

    assert [turn.agent("clerk").tool_names for turn in run.trace().turns] == [[], ["b"]]


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.permutations([0, 1, 2] * 3), st.sampled_from(["call_0", None]), st.booleans())
def test_concurrent_conversations_stay_whole_however_they_interleave(order, id_, watch):
    run = Run()

    def talk(number):
        chat = run.chat(f"Question {number}")
        for step in "ab":
            yield chat.asks(("search", {"n": number}), ids=[id_])
            if watch:
                run.watched("search", {"n": number})
            chat.gets(f"{step}{number}")
        yield chat.says(f"Answer {number}")

    talks = [talk(number) for number in range(3)]
    for number in order:
        next(talks[number])

    assert [(turn.input, results(turn), turn.output) for turn in run.trace().turns] == [
        (f"Question {n}", [f"a{n}", f"b{n}"], f"Answer {n}") for n in dict.fromkeys(order)
    ]


def test_a_call_that_was_never_answered_has_no_result(run):
    run.chat("Hi").asks("a")
    trace = run.trace()

    assert (trace.outcome, trace.output) == ("unfinished", None)
    with pytest.raises(MissingEvidence, match="No later request"):
        results(trace)


def test_a_tool_that_the_provider_ran_is_a_call_and_awaits_nothing(run):
    calls = (AskedCall("s", "web_search", '{"query": "x"}', run_by_provider=True),)
    run.chat("Hi").reply(ModelReply("Found.", calls, (ToolReply("s", "[1]", failed=False),)))
    trace = run.trace()

    assert (results(trace), trace.calls[0].error, trace.output) == ([[1]], None, "Found.")


def test_two_agents_given_the_same_question_keep_their_own_results(run):
    chats = [run.chat("Hi", system=role).asks("search", ids=[None]) for role in ("Pro", "Con")]
    for chat in chats:
        chat.gets(chat.system).says("Done.")

    assert results(run.trace()) == ["Pro", "Con"]


@pytest.mark.parametrize(
    ("sent", "result"),
    [
        ("{'ids': [42], 'paid': True, 'note': None}", {"ids": [42], "paid": True, "note": None}),
        ("[(1, 'a')]", [[1, "a"]]),
        *(
            (text, text)
            for text in ["[1] # note", "{1, 2}", "[Invoice(id=1)]", "['\\d']", "[" * 999]
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_result_sent_as_pythons_repr_is_parsed_like_json(run, sent, result):
    run.chat("Hi").asks("a").gets(sent).says("Done.")

    assert results(run.trace()) == [result]


def test_a_prefilled_reply_hides_neither_input_nor_results(run):
    chat, prefill = run.chat("Hi"), Message("assistant", "Plan:")
    chat.unsent.append(prefill)
    chat.asks("a").gets("1")
    chat.earlier, chat.unsent = None, [Message("user", "Hi"), *chat.unsent, prefill]
    chat.says("Done.")

    assert (run.trace().input, results(run.trace())) == ("Hi", ["1"])
