"""The secrets that this process knows, and their replacement in anything written or shown.

A placeholder depends on the value alone, so two secrets stay apart and two machines agree.
"""

import functools
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, unquote

import orjson

PLACEHOLDER = re.compile(r"\[redacted(?: number)?:[0-9a-f]{12}\]")

# Each starts with a literal, which `re` scans for quickly, and looks behind only from there.
_KEY_SHAPES = tuple(
    re.compile(shape, re.ASCII)
    for shape in (
        r"sk-(?:(?<![A-Za-z]sk-)|(?<=\\[a-z]sk-))"
        r"(?:(?:proj|ant|or|svcacct|admin)-[\w-]{32,}|[A-Za-z0-9]{32,})",
        r"AIza[\w-]{35}",
        r"A[KS]IA[A-Z0-9]{16}\b",
        r"gh[pousr]_[A-Za-z0-9]{36,}",
    )
)
_SECRET_NAME = re.compile(
    r"(KEYS?|SECRETS?|TOKEN|PASS(WORD|WD|PHRASE)|CREDENTIALS?|_(PASS|PWD|PAT|AUTH))(_|\d|$)"
)
_ABOUT_A_SECRET = re.compile(
    r"_(FILE|PATH|DIR|SOCK|NAME|TYPE|MODE|METHOD|LIMIT|ENDPOINT|HOST|REGION|MODEL|USER(NAME)?)$"
    r"|(PUBLIC|CACHE|SORT|PARTITION|PRIMARY)_KEY"
)
_ADDRESS_NAME = re.compile(r"(URL|URI|DSN|PROXY|CONNECTION_STRING)$")
_PASSWORD_IN_ADDRESS = re.compile(r"(?i)://[^/:@\s]*:([^/\s]+)@|(?:password|key|token)=([^&;\s]+)")
_DUMMY = re.compile(
    r"(?i)(?:sk|api|key|token|test(?:ing)?|dummy|fake|mock|empty|none|not|no|needed|required|"
    r"unused|used|placeholder|example|local|lm|studio|your|here|agenttrace|replay|x|[-_ .])++"
)
_SMALLEST_SECRET_NUMBER = 100_000  # Below it lie token counts and indexes.

_patterns: tuple[re.Pattern[str], ...] = ()
_secrets: dict[str, str] = {}  # By placeholder. Replaced, never changed: other threads read it.
_searched: dict[Any, Any] = {}  # The environment at the last refresh.


def configure(patterns: Iterable[re.Pattern[str]]) -> None:
    """Start afresh with the project's patterns and the secrets in the environment."""
    global _patterns, _secrets, _searched
    _patterns, _secrets, _searched = tuple(patterns), {}, {}
    _spellings.cache_clear()
    refresh()


def refresh() -> None:
    """Learn the secrets that are in the environment now. Earlier ones stay known."""
    global _searched
    # `os.environ` decodes whatever is read from it. The dict behind it compares in a microsecond.
    environment = getattr(os.environ, "_data", os.environ)
    if environment == _searched:
        return
    now = dict(environment)
    for name in list(os.environ):
        if find := _finder_for(name):
            for secret in find(os.environ.get(name, "")):
                learn(secret)
    _searched = now


def learn(secret: str) -> None:
    """Keep this value out from now on, unless it is a dummy that ordinary text could hold."""
    global _secrets
    spellings = _spellings(secret.strip())
    if not spellings.keys() <= _secrets.keys():
        _secrets = _secrets | spellings


def placeholder(secret: str) -> str:
    digest = hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()
    return f"[redacted:{digest[:12]}]"


def secret_behind(mark: str) -> str | None:
    return _secrets.get(mark)


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Where the secrets stand, in order. Those that overlap count as one."""
    found = [
        match.span()
        for pattern in _KEY_SHAPES + _patterns
        for match in pattern.finditer(text)
        if match.group()
    ]
    for secret in _secrets.values():
        if secret in text:
            found += [match.span() for match in re.finditer(re.escape(secret), text)]
    if found and (marks := list(PLACEHOLDER.finditer(text))):
        # A pattern may match a placeholder's digits, and redacting twice must change nothing.
        edges = [0, *(edge for mark in marks for edge in mark.span()), len(text)]
        return [
            (left + start, left + end)
            for left, right in zip(edges[::2], edges[1::2], strict=True)
            for start, end in secret_spans(text[left:right])
        ]
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def redact(text: str) -> str:
    parts, position = [], 0
    for start, end in secret_spans(text):
        parts += [text[position:start], placeholder(text[start:end])]
        position = end
    return "".join([*parts, text[position:]]) if parts else text


def redact_json(value: Any) -> Any:
    """Redacts every key, string and long whole number. May return `value` itself if it is clean."""
    return value if _is_plainly_clean(value) else map_leaves(value, _redact_leaf)


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with `change` applied to keys and scalars. A loop, as models can nest deeply."""
    top = [value]
    copies: dict[int, Any] = {}
    places: list[tuple[Any, Any]] = [(top, 0)]
    while places:
        holder, place = places.pop()
        item = holder[place]
        if not isinstance(item, dict | list | tuple):
            holder[place] = change(item)
            continue
        if id(item) not in copies:
            is_dict = isinstance(item, dict)
            copy = {change(key): item[key] for key in item} if is_dict else list(item)
            copies[id(item)] = copy
            places += [(copy, inner) for inner in (copy if is_dict else range(len(copy)))]
        holder[place] = copies[id(item)]
    return top[0]


def _is_plainly_clean(value: Any) -> bool:
    """One scan of the whole. Not for users' patterns, which JSON's escapes could hide from."""
    if _patterns:
        return False
    try:
        text = orjson.dumps(value).decode()
        escaped = [orjson.dumps(secret).decode()[1:-1] for secret in _secrets.values()]
    except TypeError:
        return False
    return not any(s in text for s in escaped) and not any(p.search(text) for p in _KEY_SHAPES)


def _redact_leaf(leaf: Any) -> Any:
    if isinstance(leaf, str):
        return redact(leaf)
    if type(leaf) is int and _SMALLEST_SECRET_NUMBER <= leaf < 10**100 and secret_spans(str(leaf)):
        return placeholder(str(leaf)).replace(":", " number:")
    return leaf


@functools.lru_cache(maxsize=4096)
def _finder_for(name: str) -> Callable[[str], list[str]] | None:
    name = name.upper()
    if _ADDRESS_NAME.search(name):
        return _passwords_in_address
    if _SECRET_NAME.search(name) and not _ABOUT_A_SECRET.search(name):
        return _unless_a_path
    return None


def _passwords_in_address(address: str) -> list[str]:
    return [unquote(one or other) for one, other in _PASSWORD_IN_ADDRESS.findall(address)]


def _unless_a_path(value: str) -> list[str]:
    return [] if re.fullmatch(r"[~.]*(/[\w.-]+)+\.[a-z]{2,4}", value) else [value]


@functools.lru_cache(maxsize=1024)
def _spellings(secret: str) -> dict[str, str]:
    """The secret as it stands in plain text, in JSON text and in a URL."""
    ordinary = secret.isalpha() or secret.replace(".", "").isdigit()
    if len(secret) < (12 if ordinary else 7) or _DUMMY.fullmatch(secret):
        return {}
    spellings = (
        secret,
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        quote(secret, safe="", errors="surrogatepass"),
    )
    return {placeholder(spelling): spelling for spelling in spellings}
