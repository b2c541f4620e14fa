"""The tournament strategy: variants of the champion duel it in turn, and a winner takes over."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.composer import Composer, Recipe
from pytest_agenttrace.optimize.reflection import Ask, rewrite

_PATIENCE = 6
_MOST_PARTS_DROPPED = 4


def tournament(arena: Arena, composer: Composer, ask: Ask | None) -> None:
    """A draw on the training tests is settled on validation, and a draw there by length."""
    losses = 0
    while True:
        for duel in _duels(arena, composer, ask):
            entered = len(arena.candidates)
            if duel():
                losses = 0
                break
            losses += len(arena.candidates) - entered
            if losses >= _PATIENCE:
                return
        else:
            return
        if arena.is_solved:
            return


def _duels(arena: Arena, composer: Composer, ask: Ask | None) -> Iterator[Callable[[], bool]]:
    champion = arena.lead.prompts
    is_composed = arena.lead is arena.original or composer.prompts(composer.recipe) == champion
    for recipe in _variations(composer) if is_composed else ():
        yield partial(composer.challenge, recipe, "tournament", ties=True)
    for name, text in champion.items():
        if ask and (failures := arena.failures(arena.lead)):
            rewritten = rewrite(ask, name, text, failures[::-1])
            yield partial(arena.challenge, {name: rewritten}, "tournament: rewritten", ties=True)
        for change, variant in _rearrangements(text):
            yield partial(arena.challenge, {name: variant}, f"tournament: {change}", ties=True)


def _variations(composer: Composer) -> Iterator[Recipe]:
    recipe = composer.recipe
    yield recipe
    yield replace(recipe, examples=recipe.examples[::-1])
    yield replace(recipe, by_tool=not recipe.by_tool)
    if recipe.examples:
        yield replace(recipe, rules=not recipe.rules)
    yield replace(recipe, outline=not recipe.outline)
    yield composer.other_style(recipe)


def _rearrangements(text: str) -> Iterator[tuple[str, str]]:
    """By paragraph. A blank line inside a fenced block does not end one."""
    parts = [found[0] for found in re.finditer(r"(?s)(?:```.*?```|(?!\n\s*\n).)+", text.strip())]
    parts = [part.strip("\n") for part in parts if part.strip()]
    if len(parts) < 2:
        return
    yield "first paragraph last", "\n\n".join([*parts[1:], parts[0]]) + "\n"
    longest = sorted(range(1, len(parts)), key=lambda index: -len(parts[index]))
    for index in longest[:_MOST_PARTS_DROPPED]:
        yield (
            f"without paragraph {index + 1}",
            "\n\n".join(parts[:index] + parts[index + 1 :]) + "\n",
        )
