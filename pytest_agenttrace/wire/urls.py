"""URL patterns as users write them in settings, and what a key keeps of a query."""

import fnmatch
import re
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qsl, urlencode

_PATTERN = re.compile(
    r"(?:(?:https?|\*)://)?(?P<host>[\w.*-]*|\[[\da-f:]+\])(?::(?P<port>\d+|\*))?(?P<path>/[^?#]*)?(?:[?#].*)?",
    re.IGNORECASE,
)
_DEFAULT_PORTS = {"http": 80, "https": 443}
_CREDENTIAL = re.compile(
    r"(.*[-_])?(api[-_]?key|(access|auth|api)[-_]?token|secret|password|sig|signature)"
    r"|subscription-key|appid|x-(amz|goog)-(credential|date|security-token)",
    re.IGNORECASE,
)
# These also name ordinary things, such as the entry to look up.
_MAYBE_CREDENTIAL = ("key", "token", "code")
_SHORTEST_CREDENTIAL = 20


@dataclass(frozen=True, slots=True)
class UrlPattern:
    """A host, a port and a path, each optional. It also covers the paths below its own."""

    host: str
    port: str
    path: str

    @classmethod
    def parse(cls, text: str) -> "UrlPattern":
        found = _PATTERN.fullmatch(text)
        if not found or not (found["host"] or found["path"]):
            raise ValueError(f"{text!r} is not a host or URL, with * for any text.")
        host = found["host"].lower().strip("[]")
        return cls(host or "*", found["port"] or "*", (found["path"] or "").rstrip("/"))

    def matches(self, url: SplitResult) -> bool:
        return (
            fnmatch.fnmatchcase(url.hostname or "", self.host)
            and self.port in ("*", str(url.port or _DEFAULT_PORTS.get(url.scheme)))
            and fnmatch.fnmatchcase(url.path + "/", self.path + "/*")
        )


def keyed_query(query: str, *, for_model: bool) -> str:
    """The query less its credentials, with its `?` if anything is left."""
    shortest = 0 if for_model else _SHORTEST_CREDENTIAL
    kept = [
        (name, value)
        for name, value in parse_qsl(query, keep_blank_values=True, errors="surrogateescape")
        if not _CREDENTIAL.fullmatch(name)
        and not (name.lower() in _MAYBE_CREDENTIAL and len(value) >= shortest)
    ]
    return "?" + urlencode(kept, errors="surrogateescape") if kept else ""
