"""Builds candidates with no model's help: the original text, then rules, then examples."""

import re
from dataclasses import dataclass, replace

from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.demonstrations import Style, demonstration
from pytest_agenttrace.optimize.lessons import Lesson, learn, offered_tools
from pytest_agenttrace.optimize.rollout import Prompts, Rollout
from pytest_agenttrace.optimize.rules import either, rules_for, words_against, words_for
from pytest_agenttrace.optimize.targets import tool_of
from pytest_agenttrace.optimize.templates import Template
from pytest_agenttrace.trace.model import Trace

_HOSTED = re.compile(r"gpt|claude|gemini|grok|nova|^o\d", re.IGNORECASE)
_USE_TOOLS = (
    "Never answer from memory, and never work out yourself what a tool can. Use your tools."
)
_ANSWER = "When the tools have given the answer, say it briefly."
_MAKE_CALLS = {
    "tags": "Make each call inside <tool_call></tool_call> tags. Do not describe a call, make it.",
    "plain": "Do not describe a call, make it.",
}


@dataclass(frozen=True)
class Recipe:
    """`examples` names training tests. `outline` sets the original out as a list."""

    style: Style
    examples: tuple[str, ...] = ()
    rules: bool = True
    by_tool: bool = False
    outline: bool = False

    def __str__(self) -> str:
        count = len(self.examples)
        parts = ["outline"] * self.outline + [
            "rules by tool" if self.by_tool else "rules"
        ] * self.rules
        parts += [f"{count} example{'s' * (count > 1)}"] * bool(count)
        return ", ".join([*parts, self.style])


class Composer:
    """`recipe` is the one that made the lead, or else the likeliest to work."""

    def __init__(self, arena: Arena) -> None:
        self.lessons = learn(arena)
        self._arena = arena
        self.tools = offered_tools(arena)
        self._shown: dict[str, Trace] = {}
        self._coached: dict[str, list[Rollout]] = {}
        runs = arena.original.rollouts.values()
        self._beside: dict[str, set[str]] = {}
        for name, tools in (entry for run in runs for entry in run.reached.items()):
            self._beside.setdefault(name, set()).update(tools)
        models = (call.model or "" for run in runs for call in run.trace.seen_model_calls)
        self.recipe = Recipe("plain" if any(map(_HOSTED.search, models)) else "tags")

    def other_style(self, recipe: Recipe) -> Recipe:
        return replace(recipe, style="plain" if recipe.style == "tags" else "tags")

    def challenge(self, recipe: Recipe, strategy: str, *, ties: bool = False) -> bool:
        lead = self._arena.lead
        helped = self._arena.challenge(self.prompts(recipe), f"{strategy}: {recipe}", ties=ties)
        if self._arena.lead is not lead:
            self.recipe = recipe
        return helped

    def can_show(self, lesson: Lesson, recipe: Recipe, *, must_pass: bool) -> bool:
        """Whether the test has a run to show, if need be one in which the agent was coached.

        An example shows only calls, so a run that failed on its answer alone may still teach.
        """

        def will_do(run: Rollout) -> bool:
            calls = [call.name for call in run.trace.seen_calls]
            made_the_calls = calls == list(lesson.plan) and all(e.held for e in run.expectations)
            return run.passed or (not must_pass and bool(calls) and made_the_calls)

        test, coached = lesson.test, self._coached.setdefault(lesson.test, [])
        scored = [each.rollouts[test] for each in self._arena.candidates if test in each.rollouts]
        if lesson.plan and not any(map(will_do, scored + coached)):
            coached.append(self._arena.coached(test, self.prompts(recipe), lesson.plan))
        if runs := list(filter(will_do, scored + coached)):
            self._shown.setdefault(test, max(runs, key=lambda run: run.score).trace)
        return bool(runs)

    @property
    def takes_examples(self) -> bool:
        return not all(map(tool_of, self._arena.original.prompts))

    def prompts(self, recipe: Recipe) -> Prompts:
        return {
            name: self._description(tool, text, recipe)
            if (tool := tool_of(name))
            else self._prompt(name, text, recipe)
            for name, text in self._arena.original.prompts.items()
        }

    def _prompt(self, name: str, original: str, recipe: Recipe) -> str:
        tools = {n: tool for n, tool in self.tools.items() if n in self._beside.get(name, ())}
        uses_tools = any(tool in tools for lesson in self.lessons for tool in lesson.plan)
        rules = rules_for(self.lessons, tools, by_tool=recipe.by_tool) + [_ANSWER] * uses_tools
        traces = (self._shown[test] for test in recipe.examples if tools)
        examples = [demonstration(t, recipe.style, tools, self._arena.answers) for t in traces]

        def new(texts: list[str]) -> list[str]:
            return [text for text in texts if text not in original]

        sections = new([_USE_TOOLS] * uses_tools)
        if recipe.rules and (rules := new(rules)):
            sections.append("\n- ".join(["Rules:", *rules]))
        if examples := new(examples):
            sections += ["Examples:", *examples]
        sections += new([_MAKE_CALLS[recipe.style]] * uses_tools)
        if not (sections or recipe.outline):
            return original
        opening = _outlined(original) if recipe.outline else original.rstrip()
        return "\n\n".join([opening, *map(Template(original).escape, sections)]) + "\n"

    def _description(self, name: str, original: str, recipe: Recipe) -> str:
        tool, sentences = self.tools[name], [original.strip()]
        if recipe.rules and (needed := words_for(self.lessons, tool)):
            sentences.append(f"Always use it if the request contains {either(needed)}.")
        if recipe.rules and (forbidden := words_against(self.lessons, tool)):
            sentences.append(f"Never use it if the request contains {either(forbidden)}.")
        return " ".join(filter(None, sentences)) if sentences[1:] else original


def _outlined(text: str) -> str:
    """Each sentence of a plain paragraph as a point. Lists, headings and code stay as they are."""
    if "```" in text:
        return text.rstrip()
    paragraphs = [
        paragraph
        if re.search(r"(?m)^\s*([-*#>|<{]|\d+[.)])", paragraph)
        else "\n".join(
            f"- {s}" for s in re.split(r"(?<=[.!?]) (?=[A-Z])", paragraph.replace("\n", " "))
        )
        for paragraph in re.split(r"\n\s*\n", text.strip())
    ]
    return "\n\n".join(["# Instructions", *paragraphs])
