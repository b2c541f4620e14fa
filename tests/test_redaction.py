import json
import re
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace import redaction
from pytest_agenttrace.redaction import placeholder, redact, redact_json

SECRET = "v8Qx2-Lm40zPw"


@pytest.fixture(autouse=True)
def forget_secrets(monkeypatch):
    redaction.configure(())
    yield
    monkeypatch.undo()
    redaction.configure(())


@pytest.mark.parametrize(
    "name", ["OPENAI_API_KEY", "PGPASSWORD", "GITHUB_TOKEN", "client_secret", "DB_PASS", "KEY_2"]
)
def test_the_value_of_a_secret_variable_is_replaced(monkeypatch, name):
    monkeypatch.setenv(name, SECRET)
    redaction.refresh()
    assert redact(f"use {SECRET}.") == f"use {placeholder(SECRET)}."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_API_KEY", "test"),
        ("OPENAI_API_KEY", "EMPTY"),
        ("OPENAI_API_KEY", "sk-no-key-required"),
        ("OPENAI_API_KEY", "lm-studio"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("MAX_TOKENS", "1000000"),
        ("TOKEN_LIMIT", "128000"),
        ("TIKTOKEN_CACHE_DIR", "/var/cache/tiktoken"),
        ("SSH_AUTH_SOCK", "/run/agent.1234"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/keys/service.json"),
        ("GIT_AUTHOR_EMAIL", "ada@example.com"),
        ("PWD", "/home/ada/billing"),
    ],
)
def test_dummy_keys_and_harmless_variables_leave_text_alone(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    redaction.refresh()
    assert redact(f"a {value} b") == f"a {value} b"


def test_only_the_password_of_a_database_address_is_replaced(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{SECRET}@db/billing")
    redaction.refresh()
    assert redact(f"app:{SECRET}@db") == f"app:{placeholder(SECRET)}@db"


def test_a_provider_key_is_known_by_its_shape():
    key = "sk-proj-" + "a1B2" * 10
    assert key not in redact(f"key: {key}")
    assert key not in str(redact_json({"text": f"key:\n{key}"}))
    assert redact("task-" + "a1" * 16) == "task-" + "a1" * 16


def test_a_secret_is_found_when_escaped_for_json_or_a_url():
    secret = 'pä"ss/w0rd\\!'
    redaction.learn(secret)
    for spelled in (json.dumps(secret), json.dumps(secret, ensure_ascii=False), quote(secret, "")):
        assert "w0rd" not in redact(spelled)
        assert "w0rd" not in str(redact_json([spelled]))


def test_overlapping_secrets_leave_no_part_behind():
    redaction.learn("abcd1234efgh")
    redaction.learn("efgh5678ijkl")
    assert redaction.PLACEHOLDER.fullmatch(redact("abcd1234efgh5678ijkl"))


def test_keys_and_numbers_are_redacted_too():
    redaction.configure([re.compile(r"\d{16}")])
    card = 4111111111111111
    assert str(card) not in str(redact_json({str(card): [card]}))


def test_awkward_values_survive():
    redaction.learn(SECRET)
    nested = [SECRET, "\ud800", 10**5000]
    for _ in range(5000):
        nested = [nested]
    redacted = redact_json(nested)
    while len(redacted) == 1:
        (redacted,) = redacted
    assert redacted[:2] == [placeholder(SECRET), "\ud800"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab12 ", max_size=20), st.text("ab12 ", max_size=20))
def test_redacting_keeps_texts_apart_and_twice_is_once(one, other):
    redaction.configure([re.compile(r"\d{3}"), re.compile("a+b"), re.compile("x*")])
    assert (redact(one) == redact(other)) == (one == other)
    assert redact(redact(one)) == redact(one)
