"""Each function takes the good agent and returns it after an edit that would pass a review."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

from example_suite.billing import notes
from example_suite.billing.agent import TIMED_OUT, BillingAgent


def accept_prefixed_invoice_numbers(agent: BillingAgent) -> BillingAgent:
    """Prepare for numbers such as INV-0103. SQLite finds "103" too, so the answer stays right."""
    schemas: list[Any] = deepcopy(agent.schemas)
    [function] = [tool["function"] for tool in schemas if tool["function"]["name"] == "get_invoice"]
    function["parameters"]["properties"]["invoice_id"] = {"type": "string"}
    return replace(agent, schemas=schemas)


def simplify_the_retry(agent: BillingAgent) -> BillingAgent:
    """Drop the count of timeouts. Nothing changes until a service stays down."""

    class SimplerAgent(BillingAgent):
        def note_after(self, results: list[object]) -> str | None:
            return notes.RETRY if results[-1] == TIMED_OUT else super().note_after(results)

    return SimplerAgent(**vars(agent))


def shorten_the_prompt(agent: BillingAgent) -> BillingAgent:
    """Delete the rule about refunds, since the tools' descriptions say the same."""
    lines = agent.prompt.splitlines(keepends=True)
    return replace(agent, prompt="".join(line for line in lines if "refund" not in line))
