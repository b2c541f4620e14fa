"""The project that a command runs in: pytest's root folder, and our settings in its file."""

import configparser
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError, UsageError
from pytest_agenttrace.settings import Settings, parse_setting

# In the order that pytest tries them, each with its section.
_FILES = {
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}


def find_project(start: Path) -> tuple[Path, Settings]:
    folders = (start, *start.parents)
    for path in (folder / name for folder in folders for name in _FILES):
        section = _section(path) if path.is_file() else None
        if section is not None or (path.stem.endswith("pytest") and path.is_file()):
            return path.parent, _settings(path, section or {})
    return next((f for f in folders if (f / "pyproject.toml").is_file()), start), Settings()


def _section(path: Path) -> Mapping[str, Any] | None:
    name = _FILES[path.name]
    try:
        text = files.read_bytes(path).decode()
        if path.suffix != ".toml":
            parser = configparser.ConfigParser(interpolation=None)
            parser.read_string(text)
            return parser[name] if parser.has_section(name) else None
        table = tomllib.loads(text)
    except (ValueError, configparser.Error) as error:
        raise FileError(f"{path} cannot be read: {error}") from None
    for step in name.split("."):
        table = table.get(step, {})
    return table.get("ini_options", table) or None


def _settings(path: Path, section: Mapping[str, Any]) -> Settings:
    values = {}
    for setting in fields(Settings):
        name = f"agenttrace_{setting.name}"
        try:
            values[setting.name] = parse_setting(setting, section.get(name))
        except ValueError as error:
            raise UsageError(f"{name} in {path}: {error}") from None
    return Settings(**values)
