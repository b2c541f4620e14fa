"""One request to each provider, through its official SDK."""

import importlib
import json
import os
import re
from collections.abc import Callable
from typing import Any

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.judge.replies import unusable

Json = dict[str, Any]

# Room for a reasoning model to think before it replies.
_MAX_TOKENS = 4096
# Parameters that some models refuse, and the words by which their errors name each.
_OPTIONAL = {
    "temperature": r"temperature",
    "response_format": r"response_format|json_schema|structured output",
    "output_config": r"output_config|output format|structured output",
    "max_tokens": r"max_tokens",
}


def ask_openai(model: str, request: Json) -> Json:
    with _sdk("openai").OpenAI() as client:
        return _chat(client, model, request)


def ask_openrouter(model: str, request: Json) -> Json:
    url = os.environ.get("OPENROUTER_BASE_URL") or "https://openrouter.ai/api/v1"
    if not (key := os.environ.get("OPENROUTER_API_KEY")):
        raise UsageError(f"Set OPENROUTER_API_KEY to use openrouter/{model}.")
    return _chat_elsewhere(url, key, model, request)


def ask_ollama(model: str, request: Json) -> Json:
    host = (os.environ.get("OLLAMA_HOST") or "127.0.0.1").strip().rstrip("/")
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:11434"
    url = f"{host.removesuffix('/v1')}/v1"
    return _chat_elsewhere(url, os.environ.get("OLLAMA_API_KEY"), model, request)


def ask_compatible_server(model: str, request: Json) -> Json:
    if not (url := os.environ.get("AGENTTRACE_BASE_URL")):
        prefixes = [f"{name}/" for name in PROVIDERS]
        hint = did_you_mean(model[: model.find("/") + 1], prefixes)
        raise UsageError(
            f"Set AGENTTRACE_BASE_URL to the OpenAI-compatible server that has {model!r}, "
            f"or start the name with one of {', '.join(prefixes)}.{hint}"
        )
    return _chat_elsewhere(url, os.environ.get("AGENTTRACE_API_KEY"), model, request)


def ask_anthropic(model: str, request: Json) -> Json:
    # The SDK has no `temperature` argument any more, but older models still take the field.
    optional: Json = {"temperature": request["temperature"]}
    fixed: Json = {"system": request["system"]} if request["system"] else {}
    if schema := request.get("schema"):
        optional["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    if tools := request.get("tools"):
        fixed["tools"] = [
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]}
            for t in tools
        ]
    messages = [{"role": "user", "content": request["prompt"]}]
    with _sdk("anthropic").Anthropic() as client:
        message = _create(
            client.messages,
            optional,
            model=model,
            max_tokens=_MAX_TOKENS,
            messages=messages,
            **fixed,
        )
    text = "".join(block.text for block in message.content if block.type == "text")
    if message.stop_reason not in ("end_turn", "tool_use"):
        raise unusable(f"it stopped with {message.stop_reason!r}", text)
    uses = [block for block in message.content if block.type == "tool_use"]
    return {"text": text, "calls": [[use.name, json.dumps(use.input)] for use in uses]}


def _chat_elsewhere(url: str, key: str | None, model: str, request: Json) -> Json:
    """The SDK fills in OpenAI's key and headers from the environment. None may go along."""
    openai = _sdk("openai")
    ambient = re.findall(r"(?m)^\s*([^:\n]+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
    headers = dict.fromkeys([*ambient, "OpenAI-Organization", "OpenAI-Project"], openai.Omit())
    headers = {name: omit for name, omit in headers.items() if name.lower() != "authorization"}
    key = key or "not-needed"
    headers["Authorization"] = f"Bearer {key}"
    with openai.OpenAI(base_url=url, api_key=key, default_headers=headers) as client:
        return _chat(client, model, request, max_tokens=_MAX_TOKENS)


def _chat(client: Any, model: str, request: Json, **optional: Any) -> Json:
    optional["temperature"] = request["temperature"]
    fixed: Json = {}
    if schema := request.get("schema"):
        form = {"name": "verdict", "strict": True, "schema": schema}
        optional["response_format"] = {"type": "json_schema", "json_schema": form}
    if tools := request.get("tools"):
        fixed["tools"] = [{"type": "function", "function": tool} for tool in tools]
    messages = [{"role": "user", "content": request["prompt"]}]
    if request["system"]:
        messages.insert(0, {"role": "system", "content": request["system"]})
    completion = _create(client.chat.completions, optional, model=model, messages=messages, **fixed)
    if not getattr(completion, "choices", None):
        raise unusable("its server sent no choices", str(getattr(completion, "error", completion)))
    choice = completion.choices[0]
    text = choice.message.content or ""
    if choice.message.refusal:
        raise unusable("it refused", choice.message.refusal)
    if choice.finish_reason in ("length", "content_filter", "error"):
        raise unusable(f"it stopped with {choice.finish_reason!r}", text)
    calls = choice.message.tool_calls or []
    return {"text": text, "calls": [[c.function.name, c.function.arguments] for c in calls]}


def _create(endpoint: Any, optional: Json, **fixed: Any) -> Any:
    """Send the request, and again without each optional parameter that the server turns down."""
    while True:
        try:
            return endpoint.create(**fixed, extra_body=optional)
        except Exception as error:
            refused = {name for name in optional if re.search(_OPTIONAL[name], str(error), re.I)}
            if getattr(error, "status_code", None) not in (400, 422) or not refused:
                raise
            optional = {name: optional[name] for name in optional if name not in refused}


def _sdk(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise UsageError(f"This model needs: pip install 'pytest-agenttrace[{name}]'") from None


PROVIDERS: dict[str, Callable[[str, Json], Json]] = {
    "openai": ask_openai,
    "anthropic": ask_anthropic,
    "openrouter": ask_openrouter,
    "ollama": ask_ollama,
}
