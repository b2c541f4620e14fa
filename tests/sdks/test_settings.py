"""The settings that say which URLs are replayed, and how, through real pytest runs."""

import httpx

from tests.support.model_server import ask, raw, say

POSTING = """
    import os, httpx

    ROOT = os.environ["OPENAI_BASE_URL"].removesuffix("/v1")
"""


def test_a_custom_url_is_traced_and_replayed(project, model):
    project.configure(model_urls="127.0.0.1/serving-endpoints/*/invocations")
    project.write(
        test_it=POSTING
        + """
    def test_it(agent_trace):
        httpx.post(f"{ROOT}/serving-endpoints/billing/invocations", json={"messages": []})
        assert agent_trace.tool_names == ["get_invoice"]
    """
    )
    model.script(ask("get_invoice"))
    project.run().assert_outcomes(passed=1)
    project.run("--agenttrace-mode=replay").assert_outcomes(passed=1)
    assert len(model.requests) == 1


def test_a_wrong_api_name_is_refused_before_any_test_runs(project):
    project.configure(model_urls="llm.example.com antropic")
    project.write(test_it="def test_it(agent_trace): pass")
    run = project.run()
    assert run.ret != 0
    assert "Did you mean 'anthropic'?" in " ".join(run.outlines + run.errlines)


def test_lookalike_endpoints_are_always_sent(traced, model, tmp_path):
    model.respond = lambda body: raw({"seen": len(model.requests)})
    lookalikes = {
        "/messages/?session_id=1": {"jsonrpc": "2.0", "method": "tools/call"},
        "/v1/messages": {"to": "+15550100", "text": "Your refund is on its way."},
        "/api/chat": {"id": "c1", "messages": []},
        "/survey/responses": {"answers": [1]},
    }
    with traced("replay") as player, httpx.Client(base_url=model.url) as client:
        seen = [client.post(path, json=body).json()["seen"] for path, body in lookalikes.items()]
    assert seen == [1, 2, 3, 4]
    assert model.requests == list(lookalikes.values())
    assert not player.observer.records()


def test_a_recorded_host_is_replayed_whatever_its_paths_look_like(traced, model, tmp_path):
    model.script(raw({"rate": 1.1}), raw("gone", status=404), raw({"sent": True}), say("Hi"))
    for mode, secret in (("auto", "first-secret"), ("replay", "other-secret")):
        with traced(mode, record_hosts=("127.0.0.1",)) as player:
            assert httpx.get(f"{model.url}/rates?of=EUR&api_key={secret}").json() == {"rate": 1.1}
            assert httpx.get(f"{model.url}/rates?of=XXX").status_code == 404
            assert httpx.post(f"{model.url}/v1/messages", json={"to": 1}).json() == {"sent": True}
            httpx.post(f"{model.url}/v1/chat/completions", json={"messages": []})
        assert player.observer.trace().output == "Hi"
    assert len(model.requests) == 4
    assert b"first-secret" not in next(tmp_path.glob("cassettes/*/*.json")).read_bytes()
