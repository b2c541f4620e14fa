"""What can be found out about an answer's grounding with no model."""

from dataclasses import dataclass

from pytest_agenttrace.expect.grounding.check import name_figures, ungrounded, unused_tools
from pytest_agenttrace.expect.grounding.sources import history
from pytest_agenttrace.trace.evidence import known
from pytest_agenttrace.trace.model import Trace


@dataclass(frozen=True)
class Fact:
    """`at_most` is the best score that the grounding rubric allows once this is true."""

    text: str
    at_most: int


def grounding_facts(trace: Trace) -> list[Fact]:
    __tracebackhide__ = True
    outcome, answer = known(trace.maybe_outcome), known(trace.maybe_output) or ""
    if outcome != "clarification" and not answer.strip():
        return [Fact("The run ended with no answer.", at_most=1)]
    facts = []
    if loose := ungrounded(trace):
        named = name_figures(loose, answer)
        facts.append(Fact(f"No tool returned and no one supplied: {named}.", at_most=2))
    if outcome == "answer" and _bypassed_every_tool(trace):
        facts.append(Fact("The agent had tools and answered without calling any.", at_most=2))
    return facts


def _bypassed_every_tool(trace: Trace) -> bool:
    if trace.calls or any(message.results for message in history(trace)):
        return False
    known(trace.maybe_tools_offered)
    return bool(unused_tools(trace))
