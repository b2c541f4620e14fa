import asyncio
import inspect

import pytest

from pytest_agenttrace.errors import SideEffectBlocked
from tests.recording.runs import Talk


@pytest.fixture
def recorder(start):
    return start(side_effect_tools=("issue_refund",))


class Ledger:
    def __init__(self):
        self.paid = paid = []

        def issue_refund(amount: int = 1, *, note: str = ""):
            paid.append(amount)

        self.closure = issue_refund

    async def issue_refund(self, amount):
        self.paid.append(amount)


@pytest.mark.parametrize("name", ["issue_refund", "issueRefund", "Issue-Refund"])
def test_a_reply_that_asks_for_an_unstubbed_tool_is_stopped(recorder, name):
    assert recorder.guards_replies
    with pytest.raises(SideEffectBlocked, match="has not stubbed it") as stop:
        Talk(recorder).model_asks(name, {})

    assert recorder.problems() == [stop.value]
    assert recorder.trace().tool_names == [name]


def test_streams_are_not_held_back_without_the_setting(start):
    assert not start().guards_replies


def test_other_tools_and_stubbed_ones_go_through(recorder):
    tools = [Ledger().closure]
    recorder.tools.watch(tools)
    recorder.tools.stub("issue_refund", "ok")
    talk = Talk(recorder)
    talk.model_asks("get_invoice", {})
    talk.agent_reports("found")
    talk.model_asks("issue_refund", {})

    assert tools[0]() == "ok"
    assert recorder.problems() == []


def test_a_watched_tool_is_stopped_with_no_model_on_the_wire(recorder):
    ledger = Ledger()
    tools = [ledger.closure]
    recorder.tools.watch(tools)
    with pytest.raises(SideEffectBlocked):
        tools[0]()

    assert ledger.paid == []


def test_used_up_failures_never_fall_through_to_the_tool(recorder):
    ledger = Ledger()
    tools = [ledger.closure]
    recorder.tools.watch(tools)
    recorder.tools.fail("issue_refund", OSError, times=1)
    with pytest.raises(OSError, match=r"^$"):
        tools[0]()
    with pytest.raises(SideEffectBlocked, match="used up"):
        tools[0]()

    assert ledger.paid == []


@pytest.mark.parametrize("kind", ["closure", "issue_refund"])
def test_a_bypass_is_stopped_before_the_tool_runs(recorder, kind):
    def call():
        returned = function(5)
        return returned and asyncio.run(returned)

    def described():
        return inspect.signature(function), inspect.iscoroutinefunction(function)

    ledger = Ledger()
    function = getattr(ledger, kind)
    before = described(), inspect.getsource(function)
    recorder.tools.watch([function])
    recorder.tools.stub("issue_refund", "ok")
    Talk(recorder).model_asks("issue_refund", {"amount": 5})
    with pytest.raises(SideEffectBlocked, match="was bypassed") as stop:
        call()

    assert (ledger.paid, recorder.problems()) == ([], [stop.value])
    assert (described(), inspect.getsource(function)) == before
    recorder.close()
    call()
    assert ledger.paid == [5]
