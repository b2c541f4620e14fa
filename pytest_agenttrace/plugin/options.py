"""Command-line options, settings and the environment, read once and checked early."""

import dataclasses
import os
import re
from typing import Any

import pytest

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.settings import (
    Mode,
    Settings,
    argument_type,
    parse_key,
    parse_mode,
    parse_setting,
)

_PREFIX = "agenttrace_"
_OWN_TABLE = rb"(?m)^[ \t]*(\[tool\.(?:pytest[-_])?agenttrace\])"
# tox keeps `CI` from its commands, and passes the value under a name of its own.
_CI_VARIABLES = ("CI", "__TOX_ENVIRONMENT_VARIABLE_ORIGINAL_CI")


def option_group(parser: pytest.Parser) -> pytest.OptionGroup:
    return parser.getgroup("agenttrace", "trace-level tests of AI agents")


def add_options(parser: pytest.Parser) -> None:
    group = option_group(parser)
    group.addoption(
        "--agenttrace-mode",
        type=argument_type(parse_mode),
        metavar="MODE",
        help="auto: replay what is recorded and record the rest (default). replay: never call "
        "the model (default in CI). record: call it and save. live: call it and save nothing.",
    )
    group.addoption(
        "--agenttrace-key",
        type=argument_type(parse_key),
        metavar="KEY",
        help="structural: replay survives reformatted prompts (default). exact: it does not.",
    )
    group.addoption(
        "--agenttrace-update",
        action="store_true",
        help="Approve each passing run as the baseline that assert_unchanged compares with.",
    )
    group.addoption(
        "--agenttrace-show", action="store_true", help="Print the traces of passing tests."
    )
    group.addoption(
        "--agenttrace-prune",
        action="store_true",
        help="Delete the cassettes and baselines of tests that no longer exist.",
    )
    for field in dataclasses.fields(Settings):
        parser.addini(_PREFIX + field.name, field.metadata["help"], _ini_type(field), default=None)


def _ini_type(field: "dataclasses.Field[Any]") -> Any:
    if isinstance(field.default, tuple):
        return "linelist"
    return "int" if field.type in (int, int | None) else "string"


def read_settings(config: pytest.Config) -> Settings:
    given = {}
    for field in dataclasses.fields(Settings):
        try:
            given[field.name] = parse_setting(field, config.getini(_PREFIX + field.name))
        except (TypeError, ValueError, pytest.UsageError) as error:
            raise pytest.UsageError(f"setting {_PREFIX}{field.name}: {error}") from None
    if key := getattr(config.option, "agenttrace_key", None):
        given["key"] = key
    return Settings(**given)


def check_endpoints(settings: Settings) -> None:
    if settings.model_urls or settings.record_hosts:
        from pytest_agenttrace.wire.routes import check_settings

        try:
            check_settings(settings)
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None


def refuse_unknown_settings(config: pytest.Config) -> None:
    """pytest only warns, and a misspelt `agenttrace_redact` would leak what it was to hide."""
    known = [_PREFIX + field.name for field in dataclasses.fields(Settings)]
    for name in sorted(config._get_unknown_ini_keys()):
        if name.lower().replace("_", "").replace("-", "").startswith("agenttrace"):
            raise pytest.UsageError(f"unknown setting {name}.{did_you_mean(name, known)}")
    project = config.rootpath / "pyproject.toml"
    if project.is_file() and (table := re.search(_OWN_TABLE, project.read_bytes())):
        raise pytest.UsageError(
            f"{project}: nothing reads {table[1].decode()}. Move its settings to pytest's own "
            f"configuration, such as [tool.pytest.ini_options], and begin each with {_PREFIX}."
        )


def forced_mode(option: Mode | None) -> Mode | None:
    """The mode that beats every marker and setting, if there is one."""
    if option:
        return option
    if text := os.environ.get("AGENTTRACE_MODE", "").strip():
        try:
            mode: Mode = parse_mode(text)
        except ValueError as error:
            raise pytest.UsageError(f"AGENTTRACE_MODE: {error}") from None
        return mode
    values = (os.environ.get(name, "").strip().lower() for name in _CI_VARIABLES)
    return "replay" if any(value not in ("", "0", "false", "no") for value in values) else None
