"""The options of `agenttrace gate`. None may be misread as a looser limit than was meant."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any

from pytest_agenttrace.coverage.measure import parse_percent
from pytest_agenttrace.history.choosing import add_runs_argument
from pytest_agenttrace.history.git import commit_named
from pytest_agenttrace.settings import argument_type, parse_count, parse_mode

_SECONDS = {"m": 60, "h": 3_600, "d": 86_400}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add(flag: str, metavar: str, parse: Callable[[str], Any], help: str, **more: Any) -> None:
        parser.add_argument(flag, metavar=metavar, type=argument_type(parse), help=help, **more)

    add_runs_argument(parser, default="the latest runs of the commit to deploy")
    add("--commit", "REV", _commit, "the commit to deploy (default: HEAD)")
    add("--mode", "MODE", parse_mode, "require runs in this mode, such as live")
    add("--max-age", "AGE", _age, "require runs no older than this: 90m, 24h or 7d")
    add("--cov-fail-under", "PERCENT", parse_percent, "the least coverage of tool paths")
    add("--max-tokens", "N", parse_count, "the most tokens, sent or replayed, in all the runs")
    add("--max-cost", "USD", _dollars, "the most that those tokens cost, at list prices")
    add("--max-unknown-calls", "N", parse_count, "calls that may escape a budget (0)", default=0)
    add("--max-skipped", "N", parse_count, "the most skipped tests (default: any number)")
    add("--suite", "PATH", _suite, "a path of the suite, from pytest's rootdir", action="append")
    parser.add_argument("--allow-partial", action="store_true", help="let runs leave tests out")
    parser.add_argument("--allow-dirty", action="store_true", help="allow uncommitted edits")
    add("--markdown", "FILE", _report_file, "also write the report there, as Markdown")


def _commit(text: str) -> str:
    """A job with no checkout, or a shallow one, can still name a commit by its id."""
    word = text.strip()
    if commit := commit_named(word):
        return commit
    if not re.fullmatch("[0-9a-f]{7,64}", word.lower()):
        raise ValueError(f"{text!r} is neither a revision of this checkout nor a commit id.")
    return word.lower()


def _age(text: str) -> float:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([mhd])", text.strip().lower())):
        raise ValueError(f"{text!r} is not an age such as 90m, 24h or 7d.")
    return float(found[1]) * _SECONDS[found[2]]


def _dollars(text: str) -> float:
    if not (found := re.fullmatch(r"\$?(\d+(?:\.\d*)?|\.\d+)", text.strip())):
        raise ValueError(f"{text!r} is not an amount of US dollars such as 2.50.")
    return float(found[1])


def _suite(text: str) -> str:
    return PureWindowsPath(text).as_posix()


def _report_file(text: str) -> Path:
    if not text.strip() or text.lower().endswith(".json"):
        raise ValueError(f"expected a file for the report, such as gate.md, not {text!r}.")
    return Path(text)
