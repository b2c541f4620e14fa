"""Rules for a prompt, made from the training tests' assertions and the tools' descriptions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from pytest_agenttrace.optimize.lessons import Lesson
from pytest_agenttrace.optimize.triggers import NUMBER, triggers
from pytest_agenttrace.trace.messages import Tool

_BY_ASSERTION = {
    "assert_valid_args": "Call only the tools offered, with arguments that fit their schemas.",
    "assert_grounded": "State only figures that the user or a tool gave you. Never work one out.",
    "assert_no_loops": "Never repeat a call that has failed or has given its answer.",
    "assert_no_errors": "Check a call's arguments before you make it. Never guess an id.",
}


def rules_for(lessons: Sequence[Lesson], tools: Mapping[str, Tool]) -> list[str]:
    rules = [
        f"{condition}, call {name}{_purpose(tools[name])}."
        for name in _in_order_of_use(lessons, tools)
        for condition in [_if(when_needed(lessons, tools[name])) or "Whenever it can help"]
    ]
    rules += _orders(lessons, tools)
    for name in dict.fromkeys(n for lesson in lessons for n in _wrongly_called(lesson)):
        if name in tools:
            marks = when_forbidden(lessons, tools[name])
            unasked = f"Call {name} only when the request clearly asks for it."
            rules.append(f"{_if(marks)}, do not call {name}." if marks else unasked)
    for each in (each for lesson in lessons for each in lesson.unmet):
        rules += [_BY_ASSERTION[each.assertion]] if each.assertion in _BY_ASSERTION else []
        rules += [_arguments(tools[n], names) for n, names in each.arguments.items() if n in tools]
    return list(dict.fromkeys(rules))


def when_needed(lessons: Sequence[Lesson], tool: Tool) -> str:
    """Such as `contains "today" or a number`. Empty if the requests share nothing."""
    needing = [lesson.request for lesson in lessons if tool.name in lesson.plan]
    others = [lesson.request for lesson in lessons if tool.name not in lesson.plan]
    return _contains(triggers(needing, others, f"{tool.name} {tool.description}"))


def when_forbidden(lessons: Sequence[Lesson], tool: Tool) -> str:
    refusing = [lesson.request for lesson in lessons if tool.name in lesson.forbidden]
    others = [lesson.request for lesson in lessons if tool.name in lesson.plan]
    return _contains(triggers(refusing, others, ""))


def _contains(words: Sequence[str]) -> str:
    shown = [word if word == NUMBER else f'"{word}"' for word in words]
    listed = " or ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
    return listed and f"contains {listed}"


def _if(condition: str) -> str:
    return condition and f"If the request {condition}"


def _purpose(tool: Tool) -> str:
    sentence = " ".join(tool.description.split()).partition(". ")[0].rstrip(".")
    return f" ({sentence})" if sentence else ""


def _in_order_of_use(lessons: Sequence[Lesson], tools: Mapping[str, Tool]) -> list[str]:
    places: dict[str, list[float]] = {}
    for lesson in lessons:
        for index, name in enumerate(lesson.plan):
            places.setdefault(name, []).append((index + 0.5) / len(lesson.plan))
    return sorted((name for name in places if name in tools), key=lambda name: fmean(places[name]))


def _orders(lessons: Sequence[Lesson], tools: Mapping[str, Tool]) -> Iterator[str]:
    steps = Counter(pair for lesson in lessons for pair in pairwise(lesson.plan))
    order = _in_order_of_use(lessons, tools)
    chained = [name for name in order if any(name in pair for pair in steps)]
    if len(chained) > 1:
        if all(chained.index(a) < chained.index(b) for a, b in steps if {a, b} <= set(chained)):
            yield f"When several rules apply, follow each, in this order: {', '.join(chained)}."
        yield "After a tool's result, make the next call at once, with the values that it gave."


def _wrongly_called(lesson: Lesson) -> Iterator[str]:
    return (name for each in lesson.unmet for name in each.forbidden)


def _arguments(tool: Tool, names: Sequence[str]) -> str:
    properties = (tool.schema or {}).get("properties", {})

    def typed(name: str) -> str:
        schema = properties.get(name)
        kind = (schema.get("format") or schema.get("type")) if isinstance(schema, dict) else None
        return f"{name} ({kind})" if isinstance(kind, str) else name

    return f"When you call {tool.name}, give {', '.join(map(typed, names))} as the request says."
