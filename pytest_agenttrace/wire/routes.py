"""Which HTTP requests are replayed, and as which API."""

import functools
import re
from dataclasses import dataclass, replace
from urllib.parse import SplitResult, unquote, urlsplit

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.wire.anthropic import Anthropic, AnthropicOnBedrock, AnthropicOnVertex
from pytest_agenttrace.wire.api import Api
from pytest_agenttrace.wire.bedrock import BedrockConverse
from pytest_agenttrace.wire.gemini import Gemini
from pytest_agenttrace.wire.ollama import OllamaChat
from pytest_agenttrace.wire.openai_chat import OpenAIChat
from pytest_agenttrace.wire.openai_responses import OpenAIResponses
from pytest_agenttrace.wire.untraced import HTTP, UNTRACED, AnyJson
from pytest_agenttrace.wire.urls import UrlPattern, keyed_query

# The first whose path fits is taken.
_BY_PATH: tuple[Api, ...] = (
    OpenAIChat(),
    OpenAIResponses(),
    Anthropic(),
    AnthropicOnBedrock(),
    AnthropicOnVertex(),
    Gemini(),
    BedrockConverse(),
    OllamaChat(),
    *UNTRACED,
    HTTP,
)
APIS = {api.name: api for api in (*_BY_PATH, AnyJson("json", "/.*"))}
_NOT_A_MODEL = "none"


@dataclass(frozen=True, slots=True)
class Route:
    """`endpoint` is the part of the URL that belongs in a key."""

    api: Api
    endpoint: str
    named_by_setting: bool = False
    otherwise: "Route | None" = None

    def for_body(self, body: object) -> "Route | None":
        """A recorded host's request is recorded even if it is no model call after all."""
        return self if self.accepts(body) else self.otherwise

    def accepts(self, body: object) -> bool:
        """False for another service's request, on a path that only looks like a model's."""
        if self.api is HTTP:
            return True
        if not isinstance(body, dict):
            return False
        return self.named_by_setting or self.api.accepts(self.endpoint, body)


def route(method: str, url: str, settings: Settings) -> Route | None:
    return _route(method.upper(), url, settings.model_urls, settings.record_hosts)


def api_named(name: str) -> Api:
    if name not in APIS:
        raise UsageError(f"There is no model API named {name!r}.{did_you_mean(name, APIS)}")
    return APIS[name]


def check_settings(settings: Settings) -> None:
    _model_urls(settings.model_urls)
    _record_hosts(settings.record_hosts)


@functools.lru_cache(maxsize=256)
def _route(
    method: str, url: str, model_urls: tuple[str, ...], record_hosts: tuple[str, ...]
) -> Route | None:
    try:
        parts = urlsplit(url)
        named = [name for pattern, name in _model_urls(model_urls) if pattern.matches(parts)]
        is_recorded = any(pattern.matches(parts) for pattern in _record_hosts(record_hosts))
    except ValueError:
        return None  # The client will say what is wrong with its URL.
    if named[:1] == [_NOT_A_MODEL]:
        return None
    known = (_by_path(api, method, parts) for api in _BY_PATH)
    found = next(filter(None, known), None)
    if named and (method == "POST" or named[0] == HTTP.name):
        api = APIS.get(named[0]) or (found.api if found else APIS[OpenAIChat.name])
        # A line may name a whole gateway, which also serves embeddings, say.
        if found and found.api is not api and not found.api.is_round:
            return replace(found, named_by_setting=True)
        fitting = _by_path(api, method, parts)
        endpoint = fitting.endpoint if fitting else _endpoint(api, method, parts.path, parts)
        return Route(api, endpoint, named_by_setting=True)
    if not is_recorded:
        return found
    query = keyed_query(parts.query, for_model=False)
    recorded = Route(HTTP, f"{method} {parts.hostname}{parts.path}{query}")
    return replace(found, otherwise=recorded) if found else recorded


def _by_path(api: Api, method: str, url: SplitResult) -> Route | None:
    if method != "POST" and api is not HTTP:
        return None
    place = f"{url.hostname}{unquote(url.path).rstrip('/')}"
    found = re.search(f"(?:{api.path})$", place)
    return Route(api, _endpoint(api, method, found[0], url)) if found else None


def _endpoint(api: Api, method: str, path: str, url: SplitResult) -> str:
    endpoint = path + keyed_query(url.query, for_model=True)
    return f"{method} {endpoint}" if api is HTTP else endpoint


@functools.cache
def _model_urls(lines: tuple[str, ...]) -> list[tuple[UrlPattern, str]]:
    rules = []
    for line in lines:
        text, *rest = (word.strip("\"'[],") for word in line.split())
        name, names = " ".join(rest).lower().replace("_", "-"), [*APIS, _NOT_A_MODEL]
        if name and name not in names:
            chat = ", ".join(api.name for api in _BY_PATH if api.is_round)
            raise UsageError(
                f"agenttrace_model_urls: {name!r} is not an API.{did_you_mean(name, names)} "
                f"Write one URL a line, then one of {chat}, json or none."
            )
        rules.append((_pattern(text, "model_urls"), name))
    return rules


@functools.cache
def _record_hosts(hosts: tuple[str, ...]) -> list[UrlPattern]:
    return [_pattern(host, "record_hosts") for host in hosts]


def _pattern(text: str, setting: str) -> UrlPattern:
    try:
        return UrlPattern.parse(text)
    except ValueError as error:
        raise UsageError(f"agenttrace_{setting}: {error}") from None
