"""Endpoints whose exchanges are replayed but are not rounds of a trace."""

from pytest_agenttrace.trace.messages import ModelReply
from pytest_agenttrace.wire.api import Api
from pytest_agenttrace.wire.draft import Draft
from pytest_agenttrace.wire.gemini import GEMINI_MODEL
from pytest_agenttrace.wire.openai_chat import AZURE_DEPLOYMENT
from pytest_agenttrace.wire.values import Json, objects, string

_LAST_EVENTS = ("[DONE]", "message_stop", "message-end", ".completed", ".complete", ".done")


class Untraced(Api):
    """A model endpoint that takes JSON. Its reply is read only to see that it is whole."""

    def __init__(self, name: str, path: str, *needs: str) -> None:
        self.name, self.path, self.needs = name, path, needs

    def read_body(self, content_type: str, body: bytes, draft: Draft) -> None:
        if content_type.startswith(("audio/", "image/", "video/", "application/octet-stream")):
            draft.complete = bool(body)
        else:
            super().read_body(content_type, body, draft)
            is_stream = "stream" in content_type or "ndjson" in content_type
            draft.complete = draft.complete or (not is_stream and body.lstrip()[:1] in (b"{", b"["))

    def read_event(self, event: Json, draft: Draft) -> None:
        if (
            string(event.get("type") or event.get("event_type")).endswith(_LAST_EVENTS)
            or event.get("done") is True
            or event.get("stop_reason")
            or "amazon-bedrock-invocationMetrics" in event
            or any(choice.get("finish_reason") for choice in objects(event.get("choices")))
        ):
            draft.complete = True


class AnyJson(Untraced):
    """An API that is known only from a setting, so its streams may end in any way."""

    def read_event(self, event: Json, draft: Draft) -> None:
        draft.complete = True


class Http(AnyJson):
    """Any method and any body. A 404 is an answer here, and not a fault."""

    def read_reply(self, status: int, content_type: str, body: bytes) -> ModelReply:
        is_temporary = status in (401, 403, 408, 429) or status >= 500
        return ModelReply(error=f"HTTP {status}" if is_temporary else None)


# The providers' own endpoints that take a form, or hold state that later model calls refer to.
HTTP = Http(
    "http",
    r"(?:/v1|/deployments/[^/]+)/(?:audio/trans(?:criptions|lations)|images/(?:edits|variations))"
    r"|/(?:responses/resp|conversations/conv|threads/thread|assistants/asst)_\w{24,}(?:/.*)?"
    r"|(?:(?<=api\.openai\.com/v1)|(?<=/openai/v1)|(?<=/openai))"
    r"/(?:conversations|assistants|threads(?:/runs)?)"
    r"|/cachedContents(?:/[^/]+)?",
)

UNTRACED = (
    Untraced("openai-embeddings", AZURE_DEPLOYMENT + "(?<!/api)/embeddings", "model", "input"),
    Untraced("openai-completions", AZURE_DEPLOYMENT + "/completions", "model", "prompt"),
    Untraced("openai-moderations", "/v1/moderations", "input"),
    Untraced("openai-images", AZURE_DEPLOYMENT + "/images/generations", "prompt"),
    Untraced("openai-other", AZURE_DEPLOYMENT + "/(?:audio/speech|v1/decisions)", "model", "input"),
    Untraced("openai-responses-other", "/responses/(?:compact|input_tokens)"),
    Untraced(
        "anthropic-other", "/v1/(?:messages/count_tokens|complete)", "model", "messages|prompt"
    ),
    Untraced(
        "gemini-other",
        f"{GEMINI_MODEL}:(?:embedContent|batchEmbedContents|countTokens|computeTokens"
        "|predict|rawPredict|streamRawPredict)",
    ),
    Untraced("gemini-interactions", r"/v1\w*/interactions", "model|agent", "input"),
    Untraced(
        "bedrock-other",
        r"/model/(?P<model>.*[.:].+)/(?:invoke|invoke-with-response-stream|count-tokens)"
        r"|/guardrail/.+/version/[^/]+/apply",
    ),
    Untraced("ollama-other", "/api/(?:generate|embed|embeddings)", "model", "prompt|input"),
    Untraced("rerank", "/rerank", "model", "query", "documents"),
)
