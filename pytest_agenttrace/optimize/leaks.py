"""Finds tests' answers in a candidate. A prompt that holds them passes without doing the job."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping

from pytest_agenttrace.optimize.rollout import Case, Rollout
from pytest_agenttrace.trace.evidence import or_else

_WORD = re.compile(r"[^\W\d_]{3,}")
_STAND_INS = ("acme", "nimbus", "vega")
_LONGEST_PATTERN = 200
# A repeat of a repeat can take for ever on a text that it was not written for.
_NESTED_REPEAT = re.compile(r"[+*}]\)[+*{]|\.[*+]")


class Answers:
    """An answer is a constant of one test alone, which the agent was not given.

    A plain lower-case word counts only if a tool returned it, since prompts are made of those.
    """

    def __init__(self, cases: Iterable[Case]) -> None:
        self._literals = {case.id: set(case.literals) for case in cases}
        self._uses = Counter(text for texts in self._literals.values() for text in texts)
        self._patterns: dict[str, list[re.Pattern[str]]] = {}
        self._given: dict[str, None] = {}
        self._returned: dict[str, set[str]] = {}

    def given(self, prompts: Mapping[str, str]) -> None:
        self._given |= dict.fromkeys(text.casefold() for text in prompts.values())

    def see(self, test: str, rollout: Rollout) -> None:
        trace = rollout.trace
        texts = [call.user_input or "" for call in trace.seen_model_calls]
        for tool in or_else(trace.maybe_tools_offered, {}).values():
            texts.append(f"{tool.name} {tool.description} {json.dumps(tool.schema)}")
        texts += [call.name for call in trace.seen_calls]
        self._given |= dict.fromkeys(text.casefold() for text in texts)
        results = (str(or_else(call.maybe_result, "")).casefold() for call in trace.seen_calls)
        self._returned.setdefault(test, set()).update(results)
        if test not in self._patterns:
            own = sorted(text for text in self._literals[test] if self._uses[text] == 1)
            self._patterns[test] = [pattern for text in own for pattern in _spellings(text)]

    def found_in(self, text: str) -> list[tuple[str, str]]:
        """Each answer as `text` spells it, with its test."""
        given = "\n".join(self._given)
        return [
            (answer, test)
            for test, patterns in self._patterns.items()
            for pattern in patterns
            for answer in dict.fromkeys(found[0] for found in pattern.finditer(text))
            if answer.casefold() not in given and self._is_telling(answer, pattern, test)
        ]

    def masked(self, text: str) -> str:
        """With a stand-in for each telling word of an answer. A model would copy a blank."""
        given = set(_WORD.findall("\n".join(self._given)))
        answers = sorted({answer for answer, _ in self.found_in(text)}, key=lambda a: (-len(a), a))
        stand_ins: dict[str, str] = {}

        def replaced(word: re.Match[str]) -> str:
            if word[0].casefold() in given:
                return word[0]
            new = stand_ins.setdefault(word[0].casefold(), _STAND_INS[len(stand_ins) % 3])
            return new.title() if word[0].istitle() else new

        for answer in answers:
            text = text.replace(answer, _WORD.sub(replaced, answer))
        for answer, _ in self.found_in(text):
            text = text.replace(answer, "…")
        return text

    def _is_telling(self, answer: str, pattern: re.Pattern[str], test: str) -> bool:
        if len(answer) < (3 if answer.isdigit() else 4):
            return False
        is_name = any(
            word[1:].islower() for word in re.findall(r"(?<!\\)[A-Z]\w+", pattern.pattern)
        )
        if is_name or not re.fullmatch(r"[^\W\d_]+(?:[ '-][^\W\d_]+)?", answer):
            return True
        return any(answer.casefold() in result for result in self._returned[test])


def _spellings(literal: str) -> list[re.Pattern[str]]:
    """The text itself, the pattern that it may be, and a number with or without separators."""
    text = literal.strip()
    sources = [re.escape(text)] if text else []
    if (
        re.search(r"[\\|]", text)
        and len(text) < _LONGEST_PATTERN
        and not _NESTED_REPEAT.search(text)
    ):
        # One that takes any number or word describes a form, not an answer.
        sources += [] if re.search(r"\\[dwSD]|\[", text) else [text]
    if re.fullmatch(r"\d[\d,]{3,}", text):
        sources.append(",?".join(text.replace(",", "")))
    patterns = []
    for source in sources:
        try:
            with warnings.catch_warnings(action="ignore"):
                patterns.append(re.compile(rf"(?<!\w)(?:{source})(?!\w)", re.IGNORECASE))
        except re.error:
            continue
    return patterns
