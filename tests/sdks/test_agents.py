import contextlib

import pytest

from pytest_agenttrace.errors import ReplayMiss
from pytest_agenttrace.expect.view import TraceView
from tests.sdks.agents import QUESTION, SYSTEM
from tests.sdks.clients import KEY, SDKS, run_agent
from tests.support.model_server import ModelServer, ask, say

ANSWER = "Yes: 42 is paid, and so is 7 (€90)."
WAYS = [
    pytest.param(sdk, is_async, stream, id=f"{sdk}-{clock}-{framing}")
    for sdk in SDKS
    for is_async, clock in enumerate(("sync", "async"))
    for stream, framing in ((False, "whole"), (True, "stream"))
    if (sdk, clock) != ("boto3", "async")
]


def script(model):
    calls = ("get_invoice", {"id": 42}), ("get_invoice", {"id": 7})
    model.script(
        ask(*calls, text="Let me look.", input_tokens=100, output_tokens=20, cached_tokens=60),
        say(ANSWER, input_tokens=150, output_tokens=9),
    )


def check(player):
    trace = TraceView(player.observer.trace)
    assert [(call.name, call.args, call.round, call.result) for call in trace.calls] == [
        ("get_invoice", {"id": 42}, 1, {"id": 42, "paid": True}),
        ("get_invoice", {"id": 7}, 1, {"id": 7, "paid": True}),
    ]
    assert (trace.input, trace.output, trace.outcome) == (QUESTION, ANSWER, "answer")
    assert (trace.usage.input_tokens, trace.usage.output_tokens) == (250, 29)
    assert trace.tools_offered["get_invoice"].description == "Find an invoice."
    assert trace.tools_offered["get_invoice"].schema["properties"] == {"id": {"type": "integer"}}
    assert [" ".join(call.request.system.split()) for call in trace.model_calls] == [SYSTEM] * 2
    trace.assert_valid_args()


@pytest.mark.parametrize(("sdk", "is_async", "stream"), WAYS)
def test_a_run_is_traced_then_replayed_elsewhere_after_a_rewrap(
    traced, model, tmp_path, sdk, is_async, stream
):
    way = {"is_async": is_async, "stream": stream}
    script(model)
    with traced("auto") as player:
        assert run_agent(sdk, model.url, **way) == ANSWER
    check(player)
    assert player.counts.sent == 2
    (cassette,) = tmp_path.glob("cassettes/*/*.json")
    assert KEY.encode() not in cassette.read_bytes()

    rewrapped = SYSTEM.replace("check ", "check\n")
    with ModelServer() as elsewhere, traced("replay") as player:
        assert run_agent(sdk, elsewhere.url, **way, system=rewrapped) == ANSWER
    check(player)
    assert player.counts.structural == 2
    assert not elsewhere.paths


@pytest.mark.parametrize("sdk", SDKS)
def test_a_changed_word_misses_and_is_not_sent(traced, model, sdk):
    script(model)
    with traced("auto"):
        run_agent(sdk, model.url)
    model.paths.clear()
    with traced("replay"), pytest.raises(ReplayMiss):
        run_agent(sdk, model.url, system=SYSTEM.replace("Always", "Never"))
    assert not model.paths


@pytest.mark.parametrize("sdk", [sdk for sdk in SDKS if not sdk.startswith("litellm")])
def test_a_stream_that_ends_early_is_not_stored(traced, model, tmp_path, sdk):
    model.script(say(ANSWER).cut_after(3))
    # Some SDKs notice, and some hand the agent half an answer.
    with traced("auto") as player, contextlib.suppress(Exception):
        run_agent(sdk, model.url, stream=True)
    assert [call.error for call in player.observer.trace().model_calls] == [
        "The reply is incomplete."
    ]
    assert not list(tmp_path.glob("cassettes/*/*.json"))
