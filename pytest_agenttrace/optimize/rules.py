"""Rules for a prompt, made from the training tests' assertions and the tools' descriptions."""

from collections.abc import Iterator, Mapping, Sequence

from pytest_agenttrace.optimize.lessons import Lesson, Plan, by_plan
from pytest_agenttrace.optimize.triggers import NUMBER, occurs_in, triggers
from pytest_agenttrace.trace.messages import Tool

_MOST_PLANS = 20
_LONGEST_QUOTE = 160
_BY_ASSERTION = {
    "assert_valid_args": "Call only the tools offered, with arguments that fit their schemas.",
    "assert_grounded": "State only figures that the user or a tool gave you.",
    "assert_no_loops": "Never repeat a call that has failed or has given its answer.",
    "assert_no_errors": "Check a call's arguments before you make it. Never guess an id.",
}


def rules_for(
    lessons: Sequence[Lesson], tools: Mapping[str, Tool], *, by_tool: bool = False
) -> list[str]:
    rules = list((_tool_rules if by_tool else _plan_rules)(lessons, tools))
    unmet = [each for lesson in lessons for each in lesson.unmet]
    for name in (name for each in unmet for name in each.forbidden if name in tools):
        words = words_against(lessons, tools[name])
        rules.append(
            f"If the request contains {either(words)}, do not call {name}."
            if words
            else f"Call {name} only when the request clearly needs it."
        )
    for each in unmet:
        rules += [_BY_ASSERTION[each.assertion]] if each.assertion in _BY_ASSERTION else []
        rules += [_arguments(tools[n], names) for n, names in each.arguments.items() if n in tools]
    return list(dict.fromkeys(rules))


def words_for(lessons: Sequence[Lesson], tool: Tool) -> list[str]:
    needing = [lesson.request for lesson in lessons if tool.name in lesson.plan]
    others = [lesson.request for lesson in lessons if tool.name not in lesson.plan]
    return triggers(needing, others, f"{tool.name} {tool.description}")


def words_against(lessons: Sequence[Lesson], tool: Tool) -> list[str]:
    refusing = [lesson.request for lesson in lessons if tool.name in lesson.forbidden]
    others = [lesson.request for lesson in lessons if tool.name in lesson.plan]
    return triggers(refusing, others, "")


def either(words: Sequence[str]) -> str:
    return " or ".join(word if word == NUMBER else f'"{word}"' for word in words)


def _tool_rules(lessons: Sequence[Lesson], tools: Mapping[str, Tool]) -> Iterator[str]:
    """One rule for each tool, which also covers combinations that no training test has."""
    used = dict.fromkeys(name for lesson in lessons for name in lesson.plan if name in tools)
    for name in used:
        if words := words_for(lessons, tools[name]):
            yield f"If the request contains {either(words)}, call {name}."
        elif purpose := " ".join(tools[name].description.split()).partition(". ")[0]:
            yield f"Call {name} whenever it can help: {purpose}"
    if any(len(lesson.plan) > 1 for lesson in lessons):
        yield "If several rules apply, make each of their calls."


def _plan_rules(lessons: Sequence[Lesson], tools: Mapping[str, Tool]) -> Iterator[str]:
    """One rule for each sequence of tools. A small model follows that better than one per tool."""
    words = {name: words_for(lessons, tool) for name, tool in tools.items()}
    groups = {plan: group for plan, group in by_plan(lessons, tools).items() if plan}
    plans = sorted(groups, key=lambda plan: -len(groups[plan]))[:_MOST_PLANS]

    def marks(plan: Plan, tool: str) -> tuple[str, ...]:
        requests = [lesson.request for lesson in groups[plan]]
        return tuple(word for word in words[tool] if any(occurs_in(word, r) for r in requests))

    for plan in sorted(plans, key=len):
        longer = [other for other in plans if set(plan) < set(other)]
        present = [each for each in dict.fromkeys(marks(plan, tool) for tool in plan) if each]
        absent = [w for other in longer if other[0] not in plan for w in marks(other, other[0])]
        misled = sum(
            all(any(occurs_in(word, lesson.request) for word in each) for each in present)
            for lesson in lessons
            if not set(plan) <= set(lesson.plan)
        )
        condition = "contains " + " and also ".join(map(either, present))
        if not present or misled >= len(groups[plan]):
            condition = f'is like "{" ".join(groups[plan][0].request.split())[:_LONGEST_QUOTE]}"'
        elif absent:
            condition += f" but not {either(list(dict.fromkeys(absent)))}"
        goes_on = len(plan) == 1 and any(other[0] == plan[0] for other in longer)
        yield f"If the request {condition}, call {', then call '.join(plan)}{' first' * goes_on}."


def _arguments(tool: Tool, names: Sequence[str]) -> str:
    properties = (tool.schema or {}).get("properties", {})

    def typed(name: str) -> str:
        schema = properties.get(name)
        kind = (schema.get("format") or schema.get("type")) if isinstance(schema, dict) else None
        return f"{name} ({kind})" if isinstance(kind, str) else name

    return f"When you call {tool.name}, give {', '.join(map(typed, names))} as the request says."
