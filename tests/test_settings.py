import dataclasses
from pathlib import Path

import pytest

from pytest_agenttrace.settings import Settings

PARSERS = {field.name: field.metadata["parse"] for field in dataclasses.fields(Settings)}


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("mode", '"Replay"  # as in CI', "replay"),
        ("key", "exact ; for now", "exact"),
        ("judge", "'openai/gpt-4o'  # cheap", "openai/gpt-4o"),
        ("cassettes", '"tests/my cassettes"  # committed', Path("tests/my cassettes")),
        ("cassettes", "tests\\c#", Path("tests/c#")),
        ("cassettes", "~/cassettes", Path.home() / "cassettes"),
        ("volatile_tools", "clock  # but not search\nrate", ("clock", "rate")),
        ("volatile_tools", '["clock", "rate"]', ("clock", "rate")),
        ("volatile_tools", "[\nclock,\nrate,\n]", ("clock", "rate")),
        ("cov_exclude", "[ab]* x[12]", ("[ab]*", "x[12]")),
        ("record_hosts", "[::1]", ("[::1]",)),
        ("model_urls", '"*/llm openai-chat"  # the gateway', ("*/llm openai-chat",)),
    ],
)
def test_comments_quotes_and_brackets_are_not_part_of_a_value(name, typed, meant):
    assert PARSERS[name](typed) == meant


@pytest.mark.parametrize("name", ["redact", "volatile_text"])
@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (r"ACCT-\d+ # accounts", "comment"),
        (r"ACCT-\d+  ;accounts", "comment"),
        (r'"ACCT-\d+"', "in quotes"),
        (r"r'ACCT-\d+'", "in quotes"),
        (r'["ACCT\d+", "PIN\d+"]', "as a list"),
        ("\bACCT-[0-9]+", "backspace"),
    ],
)
def test_a_pattern_that_would_silently_miss_is_refused(name, typed, cause):
    with pytest.raises(ValueError, match=cause):
        PARSERS[name](typed)


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        (r"Order #\d+", "Order #12"),
        (r"Order \# \d+", "Order # 12"),
        (r'\"\d+"', '"12"'),
        (r'"pin": "\d+"', '"pin": "12"'),
        (r"""["']\d+['"]""", "'12'"),
    ],
)
def test_a_pattern_may_hold_such_signs(typed, text):
    (pattern,) = PARSERS["redact"](typed)
    assert pattern.fullmatch(text)
