import json

import pytest

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.judge.judge import Judge
from pytest_agenttrace.judge.models import choose_model
from pytest_agenttrace.judge.verdict import JudgeError
from tests.judge.test_judge import GROUNDED
from tests.support.model_server import ask, raw, say

FOUR = json.dumps({"reasoning": "Fine.", "score": 4})


@pytest.fixture(autouse=True)
def every_provider_on_loopback(model, monkeypatch):
    variables = {
        "AGENTTRACE_BASE_URL": f"{model.url}/v1",
        "ANTHROPIC_BASE_URL": model.url,
        "OPENROUTER_BASE_URL": f"{model.url}/v1",
        "OLLAMA_HOST": model.url.removeprefix("http://"),
        "OPENAI_API_KEY": "for-openai",
        "OPENAI_ORG_ID": "for-openai",
        "OPENAI_CUSTOM_HEADERS": "X-Gateway: for-openai\nauthorization: Bearer for-openai",
        "ANTHROPIC_API_KEY": "for-anthropic",
        "OPENROUTER_API_KEY": "for-openrouter",
        "AGENTTRACE_API_KEY": "for-server",
        "OLLAMA_API_KEY": "for-ollama",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


def score(name, **options):
    return Judge(lambda: choose_model(name)).score(GROUNDED, **options).score


def refusing(message, status=400):
    # The header spares the test the SDK's waits between retries.
    return raw({"error": {"message": message}}, status=status, headers={"x-should-retry": "false"})


@pytest.mark.parametrize(
    ("name", "sent", "key"),
    [
        ("openai/small", "small", "for-openai"),
        ("Anthropic/small", "small", "for-anthropic"),
        ("openrouter/maker/small", "maker/small", "for-openrouter"),
        ("ollama/small:3b", "small:3b", "for-ollama"),
        ("maker/small", "maker/small", "for-server"),
    ],
)
def test_each_provider_gets_its_own_key_alone(model, name, sent, key):
    model.script(say(FOUR))
    assert score(name) == 4
    [request], [headers] = model.requests, model.headers
    assert (request["model"], request["temperature"]) == (sent, 0)
    assert "json_schema" in json.dumps(request)
    assert {v.removeprefix("Bearer ") for v in headers.values() if "for-" in v} == {key}


def test_a_server_with_no_key_of_its_own_is_not_sent_openais(model, monkeypatch):
    monkeypatch.delenv("AGENTTRACE_API_KEY")
    model.script(say(FOUR))
    score("small")
    assert "for-openai" not in str(model.headers)


def test_a_bare_name_needs_a_server(monkeypatch):
    monkeypatch.delenv("AGENTTRACE_BASE_URL")
    with pytest.raises(UsageError, match=r"AGENTTRACE_BASE_URL.*Did you mean 'anthropic/'"):
        score("antropic/small")


@pytest.mark.parametrize(
    ("name", "form"), [("openai/m", "response_format"), ("anthropic/m", "output_config")]
)
def test_parameters_that_a_model_refuses_are_left_out(model, name, form):
    model.script(refusing("`temperature` is deprecated"), refusing(f"{form}: no"), say(FOUR))
    assert score(name) == 4
    assert not {"temperature", form} & model.requests[-1].keys()


def choice(finish_reason, **message):
    return raw({"choices": [{"finish_reason": finish_reason, "message": message}]})


@pytest.mark.parametrize(
    ("name", "reply", "shown"),
    [
        ("m", refusing("overloaded", 503), "overloaded"),
        ("m", refusing("prompt too long"), "prompt too long"),
        ("m", raw({"error": {"message": "upstream died"}}), "upstream died"),
        ("m", choice("stop", refusal="I will not."), "I will not."),
        ("m", choice("length", content=FOUR), "length"),
        ("m", ask("search"), "asked for a tool"),
        (
            "anthropic/m",
            raw({"content": [{"type": "text", "text": FOUR}], "stop_reason": "refusal"}),
            "refusal",
        ),
    ],
)
def test_an_outage_or_a_refusal_is_never_a_score(model, name, reply, shown):
    model.script(reply)
    with pytest.raises(JudgeError, match=shown):
        score(name)


def rate_of(product: str, region="eu"):
    """Look up a rate."""
    return {"product": product, "rate": 850}


@pytest.mark.parametrize("name", ["openai/m", "anthropic/m"])
def test_the_judge_can_check_a_fact(model, name):
    model.script(ask(("rate_of", {"product": "skiff"}), "delete_all"), say(FOUR))
    assert score(name, tools=[rate_of]) == 4
    first, second = map(json.dumps, model.requests)
    assert '"required": ["product"]' in first
    assert r"\"rate\": 850" in second
    assert "no such function" in second


def test_fact_checking_ends_after_three_rounds(model):
    model.respond = lambda body: ask(("rate_of", {})) if "tools" in body else say(FOUR)
    assert score("m", tools=[rate_of]) == 4
    assert ["tools" in request for request in model.requests] == [True, True, True, False]
