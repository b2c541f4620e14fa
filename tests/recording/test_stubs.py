import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.trace.messages import Tool
from tests.recording.runs import Talk


def pay(amount):
    return "real"


async def pay_async(amount):
    return "real"


@functools.wraps(pay_async)
def pay_decorated(*args, **kwargs):
    return pay_async(*args, **kwargs)


@pytest.fixture(params=[pay, pay_async, pay_decorated], ids=["sync", "async", "decorated"])
def outcomes(request, recorder):
    """Calls the tool some times, and gives each result or the type of each error."""
    tools = {"pay": request.param}
    recorder.tools.watch(tools)

    def once(arguments):
        try:
            returned = tools["pay"](**arguments)
            return returned if request.param is pay else asyncio.run(returned)
        except Exception as error:
            return type(error)

    return lambda times, **arguments: [once(arguments or {"amount": 5}) for _ in range(times)]


def test_a_list_is_one_result_and_each_call_gets_its_own(recorder, outcomes):
    recorder.tools.stub("pay", [1, 2])
    outcomes(1)[0].clear()

    assert outcomes(2) == [[1, 2], [1, 2]]


def test_further_arguments_are_a_sequence_whose_last_repeats(recorder, outcomes):
    recorder.tools.stub("pay", None, KeyError("x"), OSError, lambda amount: amount * 2, "last")

    assert outcomes(6) == [None, KeyError, OSError, 10, "last", "last"]
    failed = [call.error is not None for call in recorder.trace().calls]
    assert failed == [False, True, True, False, False, False]


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        ((OSError("down"),), [OSError] * 3),
        ((OSError, 2), [OSError, OSError, "real"]),
        (([OSError(), KeyError],), [OSError, KeyError, "real"]),
        (([OSError(), KeyError], 3), [OSError, KeyError, KeyError]),
    ],
)
def test_failures_last_as_long_as_asked(recorder, outcomes, failure, expected):
    recorder.tools.fail("pay", *failure)

    assert outcomes(3) == expected


@pytest.mark.parametrize("step", [1, -1])
def test_counted_failures_come_before_the_stub(recorder, outcomes, step):
    tools = recorder.tools
    for arrange in [lambda: tools.fail("pay", OSError, 1), lambda: tools.stub("pay", "ok")][::step]:
        arrange()

    assert outcomes(2) == [OSError, "ok"]


def test_a_later_stub_ends_an_outage(recorder, outcomes):
    recorder.tools.fail("pay", OSError)
    assert outcomes(1) == [OSError]
    recorder.tools.stub("pay", "back")
    assert outcomes(1) == ["back"]


def test_a_stub_refuses_arguments_that_the_tool_would(recorder, outcomes):
    recorder.tools.stub("pay", "ok")

    assert outcomes(1, sum=5) == [TypeError]


def test_threads_share_one_sequence(recorder):
    tools = [pay]
    recorder.tools.watch(tools)
    recorder.tools.stub("pay", *range(100))
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(tools[0], range(100))) == list(range(100))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda tools: tools.stub("pya", 1), "Did you mean 'pay'"),
        (lambda tools: tools.fail("refund", OSError), "Watched: pay"),
        (lambda tools: tools.stub(pay, 1), "named by a string"),
        (lambda tools: tools.fail("pay", "timeout"), "takes an exception"),
        (lambda tools: tools.fail("pay", []), "takes an exception"),
        (lambda tools: tools.fail("pay", OSError, 0), "times must be"),
        (lambda tools: tools.fail("pay", OSError, KeyError), "times must be"),
    ],
)
def test_misuse_is_named(recorder, misuse, message):
    recorder.tools.watch([pay])

    with pytest.raises(UsageError, match=message):
        misuse(recorder.tools)


def test_stubbing_needs_a_watch_first(recorder):
    with pytest.raises(UsageError, match=r"watch\(\) first"):
        recorder.tools.stub("pay", 1)


SCHEMA = {"type": "object", "properties": {"amount": {"type": "integer"}}}
GOOD, BAD, CUT = {"amount": 5}, {"amount": "five"}, '{"amo'


def play(talk, tools, steps):
    for args, route in steps:
        talk.model_asks("pay", args)
        if route == "left":
            return
        talk.agent_reports(tools[0](**args) if route == "stub" else "something else")
    talk.model_answers()


@pytest.mark.parametrize(
    ("steps", "bypassed"),
    [
        ([], False),
        ([(GOOD, "stub")], False),
        ([(GOOD, "round")], True),
        ([(GOOD, "stub"), (GOOD, "round")], True),
        ([(GOOD, "left")], True),
        ([(GOOD, "stub"), (GOOD, "left")], False),
        ([(CUT, "round")], False),
        ([(BAD, "round")], True),
        ([(BAD, "round"), (GOOD, "stub")], False),
    ],
)
def test_a_call_that_went_round_its_stub_fails_the_test(recorder, steps, bypassed):
    tools = [pay]
    recorder.tools.watch(tools)
    recorder.tools.stub("pay", "ok")
    play(Talk(recorder, [Tool("pay", schema=SCHEMA)]), tools, steps)
    recorder.close()

    assert ["was bypassed" in str(problem) for problem in recorder.problems()] == [True] * bypassed


def test_calls_from_before_the_stub_are_no_bypass(recorder):
    tools = [pay]
    play(Talk(recorder), tools, [(GOOD, "round")])
    recorder.tools.watch(tools)
    recorder.tools.stub("pay", "ok")

    assert recorder.problems() == []


def test_an_optional_stub_lets_the_agent_refuse_the_call(recorder):
    tools = [pay]
    recorder.tools.watch(tools)
    recorder.tools.stub("pay", "ok", optional=True)
    play(Talk(recorder), tools, [(GOOD, "round")])

    assert recorder.problems() == []
