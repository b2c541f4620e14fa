"""No URL here is requested: routing only reads it."""

import pytest

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.wire.routes import api_named, check_settings, route
from tests.support.apis.common import SSE, sse

CHAT = {"model": "m", "messages": []}
AZURE = "/deployments/billing/chat/completions?api-version=2024-10-21"
VERTEX = "/v1/projects/p/locations/l/publishers"
PROFILE = "arn:aws:bedrock:us-east-1:1:application-inference-profile/x"


def routed(url, body=CHAT, method="POST", **given):
    found = route(method, url, Settings(**given))
    found = found and found.for_body(body)
    return found and (found.api.name, found.endpoint)


@pytest.mark.parametrize(
    ("path", "api", "endpoint"),
    [
        ("/team/openai/v1/chat/completions/", "openai-chat", "/chat/completions"),
        ("/v1/chat/completions#stream", "openai-chat", "/chat/completions"),
        (f"/openai{AZURE}&api-key=secret", "openai-chat", AZURE),
        ("/anthropic/v1/messages?beta=true", "anthropic", "/v1/messages?beta=true"),
        ("/v1beta/models/m:generateContent?key=secret", "gemini", "/models/m:generateContent"),
        (f"{VERTEX}/google/models/m:generateContent", "gemini", "/models/m:generateContent"),
        (
            f"{VERTEX}/anthropic/models/count-tokens:rawPredict",
            "gemini-other",
            "/models/count-tokens:rawPredict",
        ),
        (
            f"/model/{PROFILE.replace('/', '%2F')}/converse",
            "bedrock-converse",
            f"/model/{PROFILE}/converse",
        ),
        ("/api/chat", "ollama-chat", "/api/chat"),
    ],
)
def test_an_endpoint_keeps_the_model_but_no_host_gateway_or_key(path, api, endpoint):
    assert routed(f"https://user:secret@gateway.example:8443{path}") == (api, endpoint)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/chat", CHAT),
        ("/messages", CHAT),
        ("/v1/messages", {"to": "+15550100", "messages": ["Hi"]}),
        ("/api/chat", {"messages": []}),
        ("/api/chat", {**CHAT, "session_id": "s"}),
        ("/forms/7/responses", {"input": "Hi"}),
        ("/lessons/7/completions", {"user": 1}),
        ("/embeddings", {"texts": []}),
        ("/model/churn/invoke", {"features": [1]}),
        ("/v1/conversations", {}),
        ("/conversations/conv_7/items", {}),
        ("/v1/chat/completions", None),
        ("/v1/traces/ingest", {"data": []}),
    ],
)
def test_another_services_request_is_left_alone(path, body):
    assert routed(f"http://app.example{path}", body) is None


def test_only_a_post_is_a_model_call():
    assert routed("http://app.example/v1/chat/completions", method="GET") is None


def test_state_that_openai_holds_for_later_calls_is_replayed():
    assert routed("https://api.openai.com/v1/conversations", {}) == ("http", "POST /conversations")


@pytest.mark.parametrize(
    "line",
    [
        "https://llm.example/v2/ask",
        "LLM.example",
        "llm.example:443/v2/",
        "*.example/*/ask",
        "/v2/ask",
        '"https://llm.example/v2/ask?key=x",',
        "llm.example\tOpenAI_Chat",
    ],
)
def test_a_model_url_may_be_written_in_many_ways(line):
    assert routed("https://llm.example/v2/ask", {}, model_urls=(line,)) == (
        "openai-chat",
        "/v2/ask",
    )


@pytest.mark.parametrize(
    "line", ["llm.example/v2/as", "llm.example:80", "example", "llm.example/ask"]
)
def test_a_model_url_covers_nothing_else(line):
    assert routed("https://llm.example/v2/ask", model_urls=(line,)) is None


def test_a_model_url_names_its_api_or_leaves_known_paths_to_theirs():
    def api(path, line, body=CHAT):
        found = routed(f"https://llm.example{path}", body, model_urls=(f"llm.example {line}",))
        return found and found[0]

    assert api("/ask", "anthropic") == "anthropic"
    assert api("/ask", "json") == "json"
    assert api("/v1/messages", "") == "anthropic"
    assert api("/v1/embeddings", "openai-chat", {"input": "Hi"}) == "openai-embeddings"
    assert api("/v1/chat/completions", "none") is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model_urls": ("llm.example antropic",)}, "model_urls.*Did you mean 'anthropic'"),
        ({"model_urls": ("a.example b.example",)}, "one URL a line"),
        ({"model_urls": (r"^https://llm\.example/.*$",)}, "is not a host or URL"),
        ({"record_hosts": ("ftp://files.example",)}, "record_hosts.*is not a host or URL"),
    ],
)
def test_a_wrong_setting_is_named(given, message):
    with pytest.raises(UsageError, match=message):
        check_settings(Settings(**given))


def test_a_recorded_host_is_keyed_by_all_but_its_credentials():
    url = f"https://rates.example/v1?key=EUR&page_token=2&api_key=x&token={'t' * 32}"
    endpoint = "GET rates.example/v1?key=EUR&page_token=2"
    assert routed(url, None, "get", record_hosts=("*.example",)) == ("http", endpoint)
    assert routed(url, None, "get", record_hosts=("other.example",)) is None


def test_an_untraced_stream_must_reach_its_end_too():
    api, text = api_named("openai-completions"), sse({"choices": [{"text": "Hi"}]})
    assert api.read_reply(200, SSE, text).error
    assert not api.read_reply(200, SSE, text + b"data: [DONE]\n\n").error
