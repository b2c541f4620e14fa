"""The models that can judge: a provider's, through its SDK, or any Python callable.

A request is a dict of `system`, `prompt` and `temperature`, with a `schema` for the reply or
`tools` to offer if wanted. A reply is a dict of `text` and `calls`. Cassettes store both.
"""

import functools
import json
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.errors import AgentTraceError, UsageError
from pytest_agenttrace.judge.checks import call_to_the_end
from pytest_agenttrace.judge.providers import PROVIDERS, ask_compatible_server
from pytest_agenttrace.judge.verdict import JudgeError
from pytest_agenttrace.redaction import redact

Json = dict[str, Any]
ModelChoice = str | Callable[[str], Any]


@dataclass(frozen=True)
class Model:
    name: str
    _send: Callable[[Json], Json]

    def send(self, request: Json) -> Json:
        __tracebackhide__ = True
        try:
            return self._send(request)
        except AgentTraceError:
            raise
        except Exception as error:
            # Not chained: an SDK's frames hold the API key, and --showlocals would print it.
            cause = redact(f"{type(error).__name__}: {error}")[:1000]
            raise JudgeError(f"The model {self.name} could not be asked. {cause}") from None


def choose_model(choice: ModelChoice) -> Model:
    """Nothing is imported or connected until a request is sent, so replay needs no SDK or key."""
    if callable(choice):
        name = getattr(choice, "__qualname__", type(choice).__qualname__)
        return Model(name, functools.partial(_ask_callable, choice))
    if not isinstance(choice, str) or not choice.strip():
        raise UsageError(f"A model is a name such as openai/NAME, or a callable, not {choice!r}.")
    name = choice.strip()
    prefix, slash, rest = name.partition("/")
    ask = {**PROVIDERS, "python": _ask_imported}.get(prefix.lower()) if slash else None
    if ask is None:
        return Model(name, functools.partial(ask_compatible_server, name))
    if not rest:
        raise UsageError(f"{name!r} names no model. Write {prefix}/NAME.")
    return Model(f"{prefix.lower()}/{rest}", functools.partial(ask, rest))


def _ask_imported(name: str, request: Json) -> Json:
    return _ask_callable(pkgutil.resolve_name(name), request)


def _ask_callable(function: Callable[[str], Any], request: Json) -> Json:
    if request.get("tools"):
        raise UsageError("tools= needs a named model. A callable judge can call them itself.")
    reply = call_to_the_end(function, f"{request['system']}\n\n{request['prompt']}")
    return {"text": reply if isinstance(reply, str) else json.dumps(reply), "calls": []}
