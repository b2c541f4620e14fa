"""The structural strategy: rules from the assertions, then examples of what still fails."""

from collections.abc import Iterator
from dataclasses import replace

from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.composer import Composer, Recipe
from pytest_agenttrace.optimize.lessons import Lesson, Plan, by_plan

_FIRST_EXAMPLES = 4
_MOST_EXAMPLES = 8
_TRIES_FOR_A_PLAN = 3
_PATIENCE = 2


def structural(arena: Arena, composer: Composer) -> None:
    if not arena.failures(arena.lead):
        return
    bare = replace(composer.recipe, examples=())
    first = replace(bare, examples=_one_example_of_each_plan(arena, composer, bare))
    best = arena.best
    others = (replace(first, by_tool=True), composer.other_style(first), bare)
    for recipe in (first, *others, replace(bare, outline=True)):
        composer.challenge(recipe, "structural")
        if arena.best is not best:
            break
    misses = 0
    for lesson in _still_failing(arena, composer):
        recipe = composer.recipe
        if misses == _PATIENCE or len(recipe.examples) == _MOST_EXAMPLES:
            return
        if composer.can_show(lesson, recipe, must_pass=False):
            longer = replace(recipe, examples=(*recipe.examples, lesson.test))
            misses = 0 if composer.challenge(longer, "structural") else misses + 1


def _one_example_of_each_plan(arena: Arena, composer: Composer, bare: Recipe) -> tuple[str, ...]:
    """Short chains first: with their examples in the prompt, coaching gets longer ones to pass."""
    groups = by_plan(composer.lessons, composer.tools) if composer.takes_examples else {}

    def failing(plan: Plan) -> int:
        return sum(not arena.lead.rollouts[lesson.test].passed for lesson in groups[plan])

    plans = sorted(filter(failing, groups), key=lambda plan: (-failing(plan), -len(plan)))
    examples: dict[Plan, str] = {}
    for plan in sorted(plans[:_FIRST_EXAMPLES], key=lambda plan: (len(plan) < 2, len(plan))):
        if plan and any(shown[: len(plan)] == plan for shown in examples):
            continue
        recipe = replace(bare, examples=tuple(examples.values()))
        for lesson in groups[plan][:_TRIES_FOR_A_PLAN]:
            if composer.can_show(lesson, recipe, must_pass=True):
                examples[plan] = lesson.test
                break
    return tuple(examples.values())


def _still_failing(arena: Arena, composer: Composer) -> Iterator[Lesson]:
    for lesson in composer.lessons if composer.takes_examples else ():
        is_shown = lesson.test in composer.recipe.examples
        if not (is_shown or arena.lead.rollouts[lesson.test].passed):
            yield lesson
