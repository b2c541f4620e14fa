"""The figures in an answer that need a source, as against turns of phrase and counts."""

import re
from collections.abc import Mapping

from pytest_agenttrace.expect.grounding.figures import find_figures
from pytest_agenttrace.expect.grounding.values import Amount, Day, Figure

_TURN_OF_PHRASE = re.compile(
    r"\b(?:24/7|2FA|[23]D|UTF-(?:8|16|32)|(?:SHA|AES)-(?:1|128|256|512)|ISO[ -]8601"
    r"|(?:of|between) the two(?![ -]\w)"
    r"|(?:two|three|four|five|[2-5]) (?:options|ways|things|possibilities))\b",
    re.IGNORECASE,
)
_ANY_LIST = {"result", "match", "item", "record", "row", "entry", "hit"}
_OPENS_A_COUNT = re.compile(
    r"\b(?:there (?:are|were)|found|number of (?P<noun>\w+)(?::| is)) \**$", re.IGNORECASE
)


def claimed_figures(answer: str) -> list[Figure]:
    phrases = {at for match in _TURN_OF_PHRASE.finditer(answer) for at in range(*match.span())}
    return [f for f in find_figures(answer) if f.start not in phrases and not _is_a_plain_word(f)]


def _is_a_plain_word(figure: Figure) -> bool:
    """On its own, "one" is usually a pronoun. In lower case, "march" and "sep" are not months."""
    word = figure.text
    return word.lower() == "one" or (
        word.isalpha() and word.islower() and isinstance(figure.readings[0], Day)
    )


def counts_a_list(figure: Figure, answer: str, counts: Mapping[int, set[str]]) -> bool:
    """Whether this is the 3 of "3 overdue invoices", after search_invoices returned three."""
    amount = figure.readings[0] if figure.readings else None
    if not isinstance(amount, Amount) or not figure.text.isalnum():
        return False
    names = counts.get(int(amount.value))
    if names is None or answer.endswith(tuple("$€£¥"), 0, figure.start):
        return False
    end = figure.start + len(figure.text)
    following = re.match(r"\**((?: [A-Za-z-]+){0,3})", answer[end : end + 80])
    words = following[1].split() if following else []
    opening = _OPENS_A_COUNT.search(answer, max(0, figure.start - 60), figure.start)
    if opening and not words:
        words = [opening["noun"] or "result"]
    return not set(map(_stem, words)).isdisjoint(map(_stem, names | _ANY_LIST))


def _stem(word: str) -> str:
    return re.sub(r"(ies|es|s|e|y)$", "", word.lower())
