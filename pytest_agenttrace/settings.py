"""The `agenttrace_*` settings: their names, defaults and how each is read from text."""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import Field, dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, get_args

from pytest_agenttrace.errors import did_you_mean

Mode = Literal["auto", "replay", "record", "live"]
WRITING_MODES = ("auto", "record")
KeyKind = Literal["structural", "exact"]

WORK_FOLDER = Path(".agenttrace")
RUNS_FOLDER = WORK_FOLDER / "runs"

# pytest leaves these in a value. In a pattern they may be meant, so they are neither dropped nor
# kept: a pattern that matches nothing would leak what it was to hide.
_SLIPS_IN_PATTERNS = {
    r"\s[#;](\s|$)|\s\s[#;]": "seems to end in a comment. Give the comment a line of its own, "
    "or put a backslash before a # or ; that is to be matched",
    r"""^r?(["'])((?!\1).)*\1,?$""": "is in quotes, which would have to match too. Remove them, "
    "or put a backslash before the first if they are meant",
    r"""^\[\s*r?(["'])(?!["']?\]).+\1,?\s*\]$""": "is written as a list. Put each pattern on a "
    "line of its own, with no quotes",
    "\b": "holds a backspace, which is what \\b means in TOML's double quotes. Use single quotes",
}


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


def _values(text: str) -> tuple[str, ...]:
    """The lines, less the comments and quotes that pytest leaves in an ini file's values."""
    lines = _lines(re.sub(r"(?m)(^|\s)#.*", "", text))
    return tuple(re.sub(r"""^(["'])([^"']*)\1$""", r"\2", line) for line in lines)


def _value(text: str) -> str:
    return " ".join(_values(re.sub(r"\s;.*", "", text)))


def _folder(text: str) -> Path:
    return Path(_value(text).replace("\\", "/")).expanduser()


def _names(text: str) -> tuple[str, ...]:
    listed = re.sub(r"^\[([^][:]*)\]$", r"\1", " ".join(_values(text)))
    return tuple(re.findall(r"""[^\s,;"']+""", listed))


def _patterns(text: str) -> tuple[re.Pattern[str], ...]:
    for line in _lines(text):
        for slip, advice in _SLIPS_IN_PATTERNS.items():
            if re.search(slip, line):
                raise ValueError(f"{line!r} {advice}.")
    try:
        return tuple(re.compile(line) for line in _lines(text))
    except re.error as error:
        raise ValueError(f"{error.pattern!r} is not a regular expression: {error}.") from None


def _setting(default: Any, parse: Callable[[str], object], help: str) -> Any:
    return field(default=default, metadata={"parse": parse, "help": help})


@dataclass(frozen=True)
class Settings:
    """Each field is the setting `agenttrace_<field>`."""

    mode: Mode = _setting(
        "auto", lambda text: parse_mode(_value(text)), "auto, replay, record or live"
    )
    key: KeyKind = _setting(
        "structural", lambda text: parse_key(_value(text)), "structural or exact request matching"
    )
    cassettes: Path = _setting(Path("cassettes"), _folder, "folder of cassettes and baselines")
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
        (), _values, "further model endpoints, one 'URL-PATTERN [API]' a line"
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
    judge: str | None = _setting(None, _value, "the judge's model, such as openai/NAME")

    def is_offline(self, model: str) -> bool:
        return any(fnmatchcase(model, name) for name in self.offline_models)


def parse_setting(setting: Field[Any], value: object) -> Any:
    """From what an ini or TOML file gives for it. An empty value stands for the default."""
    lines = value if isinstance(value, list) else [] if value is None else [value]
    text = "\n".join(map(str, lines))
    return setting.metadata["parse"](text) if text.strip() or value == [] else setting.default
