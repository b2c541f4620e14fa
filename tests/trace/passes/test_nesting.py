from pytest_agenttrace.trace.records import Record, ToolRecord
from tests.trace.runs import shape

HELPER = {"system": "Summarise.", "tools": ()}


def test_a_model_call_in_an_unwatched_tool_is_its_child(run):
    chat = run.chat("Hi").asks("summarise")
    run.chat("Long text", **HELPER).says("Short.")
    chat.gets("SHORT").says("Done.")
    trace = run.trace()

    assert shape(trace.roots) == [{1: [{"summarise": [2]}]}, 3]
    assert (trace.output, len(trace.turns), trace.usage.total_tokens) == ("Done.", 1, 330)


def test_it_is_not_the_answer_when_the_agent_then_crashes(run):
    run.chat("Hi").asks(("summarise", {"text": "Long text"}))
    run.chat("Please shorten: Long text", **HELPER).says("Short.")

    assert (run.trace().outcome, run.trace().output) == ("unfinished", None)


def test_a_later_conversation_is_not_inside_a_call_that_never_returned(run):
    run.chat("Hi").asks("summarise")
    run.chat("Other", **HELPER).says("Fine.")

    assert shape(run.trace().roots) == [{1: ["summarise"]}, 2]


def test_content_says_which_of_parallel_tools_ran_it(run):
    chat = run.chat("Hi").asks(("ask", {"q": "cats"}), ("ask", {"q": "dogs"}))
    cats = run.chat("About cats", tools=["look"]).asks("look")
    run.chat("About dogs", tools=["look"]).asks("look").gets("d").says("Woof.")
    cats.gets("c").says("Meow.")
    chat.gets("Meow.", "Woof.").says("Done.")

    assert shape(run.trace().roots) == [
        {1: [{"ask": [{2: ["look"]}, 5]}, {"ask": [{3: ["look"]}, 4]}]},
        6,
    ]


def test_where_nothing_says_which_it_stays_with_the_round(run):
    chat = run.chat("Hi").asks("a", "b")
    run.chat("Text", **HELPER).says("Short.")
    chat.gets("1", "2").says("Done.")

    assert shape(run.trace().roots) == [{1: ["a", "b", 2]}, 3]


def test_an_agent_that_calls_itself_is_nested(run):
    chat = run.chat("Hi").asks(("search", {"task": "Part one"}))
    run.chat("Part one").says("Half.")
    chat.gets("ok").says("Done.")

    assert shape(run.trace().roots) == [{1: [{"search": [2]}]}, 3]


def test_a_tool_may_show_the_conversation_to_another_model(run):
    chat = run.chat("Hi").asks("review")
    history = [*chat.earlier.conversation(), *chat.unsent]
    run.chat("Is this safe?", history=history, **HELPER).says("Yes.")
    chat.gets("Yes.").says("Done.")

    assert shape(run.trace().roots) == [{1: [{"review": [2]}]}, 3]
    assert run.trace().calls[0].result == "Yes."


def test_a_thread_that_lost_its_parent_is_put_back(run):
    with run.agent("boss"):
        chat = run.chat("Hi").asks("delegate", orphan=True)
        with run.span(ToolRecord, name="delegate", orphan=True), run.agent("aide", orphan=True):
            run.chat("Job", **HELPER).says("Half.")
        chat.gets("ok").says("Done.")

    assert shape(run.trace().roots) == [{"boss": [{1: [{"delegate": [{"aide": [2]}]}]}, 3]}]


def test_recursion_has_a_depth_and_layers_have_none(run):
    def solve(depth):
        with run.agent("solver", source="one"), run.agent("solver", source="two"):
            chat = run.chat(f"Level {depth}")
            if depth < 2:
                chat.asks("split")
                solve(depth + 1)
                chat.gets("ok")
            chat.says("Done.")

    solve(0)
    trace = run.trace()

    assert [agent.depth for agent in trace.agents] == [0, 1, 2]
    assert [len(agent.sub_agents) for agent in trace.agents] == [1, 1, 0]
    assert len(trace.agent("solver").model_calls) == 5


def test_a_span_that_names_its_absent_agent_gets_one(run):
    run.chat("Hi").asks("a", agent="clerk").gets("1").says("Done.", agent="clerk")

    assert shape(run.trace().roots) == [{"clerk": [{1: ["a"]}, 2]}]


def test_no_call_is_lost_to_contradictory_parents(run):
    with run.span(Record) as outer, run.span(ToolRecord, name="a", call_id="c") as tool:
        run.chat("Hi").asks("a", ids=["c"])
    outer.parent_id = tool.id

    assert (run.trace().tool_names, len(run.trace().model_calls)) == (["a"], 1)
