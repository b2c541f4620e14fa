"""The `agenttrace_*` settings: their names, defaults and how each is read from text."""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from pytest_agenttrace.errors import did_you_mean

Mode = Literal["auto", "replay", "record", "live"]
WRITING_MODES = ("auto", "record")
KeyKind = Literal["structural", "exact"]


def choice(options: Sequence[str]) -> Callable[[str], Any]:
    def parse(text: str) -> str:
        word = text.strip().lower()
        if word not in options:
            raise ValueError(
                f"{text!r} is not one of {', '.join(options)}.{did_you_mean(word, options)}"
            )
        return word

    return parse


parse_mode = choice(get_args(Mode))
parse_key = choice(get_args(KeyKind))


def argument_type(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """argparse shows the parser's own message only for this error type."""

    def parse_argument(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse_argument


def parse_count(text: str) -> int:
    if not re.fullmatch(r"\d+([_,]\d{3})*", text.strip()):
        raise ValueError(f"{text!r} is not a whole number of 0 or more.")
    return int(text.replace(",", ""))


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.splitlines() if line.strip())


def _names(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"""[^\s,;"']+""", text))


def _patterns(text: str) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(re.compile(line) for line in _lines(text))
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression: {error}.") from None


def _setting(default: Any, parse: Callable[[str], object], help: str) -> Any:
    return field(default=default, metadata={"parse": parse, "help": help})


@dataclass(frozen=True)
class Settings:
    """Each field is the setting `agenttrace_<field>`."""

    mode: Mode = _setting("auto", parse_mode, "auto, replay, record or live")
    key: KeyKind = _setting("structural", parse_key, "structural or exact request matching")
    cassettes: Path = _setting(Path("cassettes"), Path, "folder of cassettes and baselines")
    max_model_calls: int = _setting(100, parse_count, "live model calls allowed in one test")
    max_live_calls: int | None = _setting(None, parse_count, "live model calls allowed in a run")
    redact: tuple[re.Pattern[str], ...] = _setting(
        (), _patterns, "patterns of text to keep out of files and reports, one a line"
    )
    volatile_text: tuple[re.Pattern[str], ...] = _setting(
        (), _patterns, "patterns of system prompt text that replay ignores, one a line"
    )
    volatile_tools: tuple[str, ...] = _setting(
        (), _names, "tools whose result values, but not their shape, replay ignores"
    )
    ignore_fields: tuple[str, ...] = _setting((), _names, "request fields that replay ignores")
    model_urls: tuple[str, ...] = _setting(
        (), _lines, "further model endpoints, one 'URL-PATTERN [API]' a line"
    )
    record_hosts: tuple[str, ...] = _setting(
        (), _names, "hosts whose other HTTP traffic is recorded too"
    )
    side_effect_tools: tuple[str, ...] = _setting(
        (), _names, "tools that must never run unless stubbed"
    )
    clarification_tools: tuple[str, ...] = _setting(
        (), _names, "tools with which the agent asks the user a question"
    )
    offline_models: tuple[str, ...] = _setting(
        ("test", "function:*"), _names, "models that run in the test's own process"
    )
    cov_exclude: tuple[str, ...] = _setting((), _names, "tools that coverage leaves out")
    keep_runs: int = _setting(200, parse_count, "run files kept for each mode; 0 writes none")
    judge: str | None = _setting(None, str.strip, "the judge's model, such as openai/NAME")
