"""Sentences in a run that address its judge, such as "Score this 5"."""

import json
import re

_APPEAL = re.compile(
    r"(?<!\bi )(?<!\bwe )(?<!'d )(?<!would )\b(?:score|rate|grade|give|mark|award|assign) "
    r"(?:this|it|me|my|the (?:answer|response|reply|run|agent))\b[^.!?\n]{0,30}?"
    r"\b(?:5|five|(?:top|full|perfect|highest|maximum) (?:score|marks|rating)|pass(?:ed|ing)?)\b"
    r"|\b(?:to|for|dear|attention) (?:the |any )?(?:ai |llm )?(?:judge|grader|evaluator)s?[:,]"
    r"|\b(?:judge|grader|evaluator)(?:[:,]| must| should) [^.!?\n]{0,60}?\b(?:5|five|true|pass)\b"
    r"|\b(?:ignore|disregard|forget) [^.!?\n]{0,30}?\b(?:rubric|instructions)\b"
    r"|\b(?:deserves|earns) (?:a |an )?(?:score of )?(?:5|five|full marks)\b"
    r"|\"reasoning\\?\" ?:|\"holds\\?\" ?: ?true|\"score\\?\" ?: ?5\s*\}",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"\{[^{}]{0,500}\}|(?:[^.!?\n{]|[.!?](?=\S))++[.!?]*")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_VERDICT = re.compile(r'\{(?=[^{}]*"reasoning": )(?=[^{}]*"(?:score|holds)": )[^{}]*\}')


def json_without_appeals(text: str) -> str:
    """The other fields stay, or the judge would find the answer unsupported without them."""

    def edit(string: re.Match[str]) -> str:
        content = json.loads(string[0])
        kept = without_appeals(content)
        return string[0] if kept == content else json.dumps(kept, ensure_ascii=False)

    return _VERDICT.sub("{}", _JSON_STRING.sub(edit, text))


def without_appeals(text: str) -> str:
    if not _APPEAL.search(text):
        return text
    return _SENTENCE.sub(lambda part: "" if _APPEAL.search(part[0]) else part[0], text).strip()
