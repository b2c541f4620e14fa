"""Finds what the requests that need a tool have in common, and the others lack."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

NUMBER = "a number"
_MOST_TRIGGERS = 4
_PRECISION = 0.8
_FILLER_TEXT = """a about an and any are as at be by can could did do does each for from get had has
have i if in is it its me my of on one or our please s so that the their them then there these they
this to us was we were will with would you your"""
_FILLER = frozenset(_FILLER_TEXT.split())
# Alone, these say only that something is being asked.
_ASKING = frozenset(["how", "many", "much", "what", "when", "where", "which", "who", "why"])


def triggers(needing: Sequence[str], others: Sequence[str], description: str) -> list[str]:
    """A few words that cover most of `needing`. One that occurs once must describe the tool."""
    spellings: dict[str, str] = {}
    wanted = [_features(text, spellings) for text in needing]
    unwanted = [_features(text, {}) for text in others]
    described = _features(description, {}) - {NUMBER}
    support = Counter(feature for features in wanted for feature in features)
    precise = {}
    for feature in spellings:
        hits = support[feature]
        misses = sum(feature in features for features in unwanted)
        if hits / (hits + misses) >= _PRECISION and (hits > 1 or feature in described):
            precise[feature] = misses
    chosen: list[str] = []
    while precise and len(chosen) < _MOST_TRIGGERS:
        gains = {f: sum(f in features for features in wanted) - precise[f] for f in precise}
        best = max(gains, key=lambda f: (gains[f], f in described, f == NUMBER, -len(f)))
        if gains[best] <= 0:
            break
        chosen.append(spellings[best])
        wanted = [features for features in wanted if best not in features]
        del precise[best]
    # The next request may lack the best word, so one that is nearly as good is kept too.
    spare = (spellings[f] for f in precise if not precise[f] and support[f] > len(needing) * 2 / 3)
    return [*chosen, *islice(spare, 1)]


def occurs_in(trigger: str, text: str) -> bool:
    return trigger.casefold() in _features(text, {})


def _features(text: str, spellings: dict[str, str]) -> set[str]:
    words = re.findall(r"[^\W\d_]+", text)
    found = {}
    for word, following in zip(words, [*words[1:], ""], strict=False):
        folded = word.casefold()
        if folded not in _FILLER | _ASKING:
            found[folded] = word
        elif folded in _ASKING and following and following.casefold() not in _FILLER:
            pair = f"{folded} {following.casefold()}"
            found[pair] = pair
    if re.search(r"\d", text):
        found[NUMBER] = NUMBER
    for feature, spelling in found.items():
        # A name keeps its capital; a word that merely began a sentence loses it.
        if feature not in spellings or spelling.islower():
            spellings[feature] = spelling
    return set(found)
