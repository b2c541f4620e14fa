"""Secrets on their way in and out of a cassette."""

import functools
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pytest_agenttrace import redaction
from pytest_agenttrace.redaction import PLACEHOLDER, placeholder
from pytest_agenttrace.replay.exchange import Reply
from pytest_agenttrace.replay.format.replies import load_reply, store_reply
from pytest_agenttrace.wire.streams import AWS_EVENT_STREAM

_CREDENTIAL = re.compile(
    r"(?i)(.*[-_])?(authorization|(api|subscription)[-_]?key|token|secret|password|sig(nature)?)|key"
)
_is_credential = functools.lru_cache(maxsize=256)(_CREDENTIAL.fullmatch)
_LONGEST_SECRET = 8192


def learn_credentials(url: str, headers: Iterable[tuple[str, str]]) -> None:
    """A key that was never in the environment still shows in the request that it signs."""
    redaction.refresh()
    for name, value in [*headers, *parse_qsl(urlsplit(url).query)]:
        if _is_credential(name):
            redaction.learn(value.rpartition(" ")[2])
        elif name.lower() == "cookie":
            for cookie in value.split(";"):
                redaction.learn(cookie.partition("=")[2])


class Echoes:
    """Puts back the secrets that a model repeated, so that a replayed agent sees what it saw live.

    The values come from the environment, and from the requests of the test that is running.
    """

    def __init__(self) -> None:
        self._secrets: dict[str, str] = {}
        self._compared: dict[int, Any] = {}

    def compare(self, stored: Any, sent: Any) -> None:
        """Learns what stands in a live request where its recording has placeholders."""
        pairs = [(stored, sent)]
        while pairs:
            stored, sent = pairs.pop()
            if isinstance(stored, str) and PLACEHOLDER.search(stored):
                self._read_off(stored, str(sent))
            elif isinstance(stored, dict) and isinstance(sent, dict):
                pairs += [(stored[name], sent[name]) for name in stored if name in sent]
            elif isinstance(stored, list) and isinstance(sent, list):
                new = [pair for pair in zip(stored, sent, strict=False) if self._is_new(pair[0])]
                pairs += new

    def restore(self, reply: Reply) -> Reply:
        # An AWS event may hold its text in base64.
        if b"[redacted" not in reply.body and not reply.content_type.startswith(AWS_EVENT_STREAM):
            return reply
        redaction.refresh()
        stored = store_reply(reply, from_model=False)
        return load_reply(redaction.map_leaves(stored, self._restored))

    def _is_new(self, item: Any) -> bool:
        new = id(item) not in self._compared
        self._compared[id(item)] = item
        return new

    def _read_off(self, stored: str, sent: str) -> None:
        spans = redaction.secret_spans(sent)
        self._secrets |= {placeholder(sent[a:b]): sent[a:b] for a, b in spans}
        # The machine that recorded may have known a secret that this one does not.
        texts = PLACEHOLDER.split(stored)
        start = len(texts[0])
        for mark, after in zip(PLACEHOLDER.findall(stored), texts[1:], strict=True):
            secret = self._secret(mark) or _secret_at(sent, start, _plain(mark), after)
            if secret and not self._secret(mark):
                self._secrets[_plain(mark)] = secret
                redaction.learn(secret)
            start += len(mark if sent.startswith(mark, start) else secret or "") + len(after)

    def _secret(self, mark: str) -> str | None:
        return self._secrets.get(_plain(mark)) or redaction.secret_behind(_plain(mark))

    def _restored(self, leaf: Any) -> Any:
        if not isinstance(leaf, str):
            return leaf
        text = PLACEHOLDER.sub(lambda mark: self._secret(mark[0]) or mark[0], leaf)
        return int(text) if leaf.startswith("[redacted number:") and text.isdecimal() else text


def _plain(mark: str) -> str:
    return mark.replace(" number", "")


def _secret_at(text: str, start: int, mark: str, after: str) -> str | None:
    for end in range(start + 1, min(start + _LONGEST_SECRET, len(text)) + 1):
        if text.startswith(after[:20], end) and placeholder(text[start:end]) == mark:
            return text[start:end]
    return None
