"""Builds candidates with no model's help: the original text, then rules, then examples."""

import re
from dataclasses import dataclass, replace

from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.optimize.demonstrations import Style, demonstration
from pytest_agenttrace.optimize.lessons import Lesson, learn, offered_tools
from pytest_agenttrace.optimize.rollout import Prompts
from pytest_agenttrace.optimize.rules import rules_for, when_forbidden, when_needed
from pytest_agenttrace.optimize.targets import tool_of
from pytest_agenttrace.optimize.templates import Template
from pytest_agenttrace.trace.model import Trace

_HOSTED = re.compile(r"gpt|claude|gemini|grok|nova|^o\d", re.IGNORECASE)
_USE_TOOLS = (
    "Use your tools. Never answer from memory or work out in your head what a tool can tell you. "
    "Do not describe a call, make it."
)
_ANSWER = "When the tools have given the answer, say it in one short sentence."


@dataclass(frozen=True)
class Recipe:
    """`examples` names training tests. `outline` sets the original out as a list."""

    style: Style
    examples: tuple[str, ...] = ()
    rules: bool = True
    outline: bool = False

    def __str__(self) -> str:
        count = len(self.examples)
        parts = ["outline"] * self.outline + ["rules"] * self.rules
        parts += [f"{count} example{'s' * (count > 1)}"] * bool(count)
        return ", ".join([*parts, self.style])


class Composer:
    """`recipe` is the one that made the lead, or else the likeliest to work."""

    def __init__(self, arena: Arena) -> None:
        self.lessons = learn(arena)
        self._arena = arena
        self._tools = offered_tools(arena)
        self._shown: dict[str, Trace] = {}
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

    def can_show(self, lesson: Lesson, recipe: Recipe) -> bool:
        """Whether the test has a passing run, if need be one in which the agent was coached."""
        if lesson.test not in self._shown:
            runs = (candidate.rollouts.get(lesson.test) for candidate in self._arena.candidates)
            run = next((run for run in runs if run and run.passed), None)
            if run is None and lesson.plan:
                run = self._arena.coached(lesson.test, self.prompts(recipe), lesson.plan)
            if run and run.passed:
                self._shown[lesson.test] = run.trace
        return lesson.test in self._shown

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
        tools = {n: tool for n, tool in self._tools.items() if n in self._beside.get(name, ())}
        sections = []
        rules = rules_for(self.lessons, tools) if recipe.rules else []
        if any(tool in tools for lesson in self.lessons for tool in lesson.plan):
            tags = " Every call starts with <tool_call>." * (recipe.style == "tags")
            sections += [_USE_TOOLS + tags] * (_USE_TOOLS not in original)
            rules += [_ANSWER] * recipe.rules
        if rules := [f"- {rule}" for rule in rules if rule not in original]:
            sections.append("\n".join(["Rules:", *rules]))
        traces = (self._shown[test] for test in recipe.examples if tools)
        shown = (demonstration(t, recipe.style, tools, self._arena.answers) for t in traces)
        if examples := [example for example in shown if example and example not in original]:
            sections += ["Examples, with made-up values:", *examples]
        if not (sections or recipe.outline):
            return original
        opening = _outlined(original) if recipe.outline else original.rstrip()
        return "\n\n".join([opening, *map(Template(original).escape, sections)]) + "\n"

    def _description(self, name: str, original: str, recipe: Recipe) -> str:
        tool, sentences = self._tools[name], [original.strip()]
        if recipe.rules and (needed := when_needed(self.lessons, tool)):
            sentences.append(f"Always use it if the request {needed}.")
        if recipe.rules and (forbidden := when_forbidden(self.lessons, tool)):
            sentences.append(f"Never use it if the request {forbidden}.")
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
