"""The uninstrumented agent that the manual's examples and the plugin's tests run."""

import inspect
import json
from pathlib import Path

from openai import OpenAI

PROMPT_FILE = Path(__file__).with_name("prompt.md")
DEFAULT_PROMPT = "You are a billing assistant.\nFor questions about dates, use search_invoices."


def search_invoices(start: str, end: str, limit: int = 10):
    """Find the invoices that fall due in a range of dates."""
    return {"count": 3, "invoices": [40, 41, 42][: int(limit)]}


def get_invoice(id: int):
    """Look up one invoice."""
    return {"id": id, "customer": 7, "amount": 100, "status": "paid"}


def get_customer(id: int):
    """Look up one customer."""
    return {"id": id, "name": "Acme"}


def list_customers():
    """List every customer."""
    return [{"id": 7, "name": "Acme"}]


def issue_refund(invoice_id: int, amount: float):
    """Refund a paid invoice."""
    return {"refunded": amount}


TOOLS = {
    tool.__name__: tool
    for tool in (search_invoices, get_invoice, get_customer, list_customers, issue_refund)
}


def _schema(tool):
    types = {str: "string", int: "integer", float: "number"}
    parameters = inspect.signature(tool).parameters.values()
    shape = {
        "type": "object",
        "properties": {p.name: {"type": types[p.annotation]} for p in parameters},
        "required": [p.name for p in parameters if p.default is p.empty],
    }
    function = {"name": tool.__name__, "description": tool.__doc__, "parameters": shape}
    return {"type": "function", "function": function}


SCHEMAS = [_schema(tool) for tool in TOOLS.values()]


def run_agent(question, prompt=None):
    prompt = prompt or (PROMPT_FILE.read_text() if PROMPT_FILE.exists() else DEFAULT_PROMPT)
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
    with OpenAI(max_retries=0) as client:
        while True:
            reply = client.chat.completions.create(
                model="scripted", messages=messages, tools=SCHEMAS, temperature=0
            )
            message = reply.choices[0].message
            if not message.tool_calls:
                return message.content
            messages.append(message.model_dump(exclude_none=True))
            for call in message.tool_calls:
                content = json.dumps(_run_tool(call.function))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": content})


def _run_tool(function):
    try:
        return TOOLS[function.name](**json.loads(function.arguments))
    except Exception as error:
        return {"error": str(error)}
