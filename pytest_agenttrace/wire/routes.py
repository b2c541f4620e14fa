"""Which HTTP requests are model calls, and in which API."""

import functools
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.wire.api import Api
from pytest_agenttrace.wire.openai_chat import OpenAIChat
from pytest_agenttrace.wire.values import Json

APIS: dict[str, Api] = {api.name: api for api in (OpenAIChat(),)}


@dataclass(frozen=True, slots=True)
class Route:
    api: Api
    endpoint: str

    def accepts(self, body: object) -> bool:
        return isinstance(body, dict) and self.api.accepts(body)


def route(method: str, url: str, settings: Settings) -> Route | None:
    for api in APIS.values():
        if method.upper() == "POST" and (found := re.search(api.path + "/?$", urlsplit(url).path)):
            return Route(api, found[0].rstrip("/"))
    return None


def api_named(name: str) -> Api:
    if name not in APIS:
        raise UsageError(f"There is no model API named {name!r}.{did_you_mean(name, APIS)}")
    return APIS[name]


def check_settings(settings: Settings) -> None:
    pass
