"""The assistant's three tools, and how they are described to the model."""

import ast
import operator
import re
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from openai.types.chat import ChatCompletionFunctionToolParam

MANUAL = Path(__file__).with_name("skiff.md")
# Fixed, because a result that changes from day to day could not be replayed.
TODAY = date(2026, 3, 16)

_OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}


def search_docs(query: str) -> str:
    """The section that fits best. A word in a heading counts three times."""
    wanted = _words(query) - {"skiff", "the", "a", "is", "of", "on", "in", "for", "per"}
    sections = re.findall(r"^## (.+)\n(.+)", MANUAL.read_text(encoding="utf-8"), re.MULTILINE)
    score, text = max(
        (3 * len(wanted & _words(heading)) + len(wanted & _words(body)), body)
        for heading, body in sections
    )
    return str(text) if score else "Nothing found."


def calculate(expression: str) -> str:
    return f"{_evaluate(ast.parse(str(expression).strip(), mode='eval').body):.15g}"


def get_date() -> str:
    return f"{TODAY:%A} {TODAY}"


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z]+", text.lower())} - {"i"}


def _evaluate(node: ast.AST) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluate(left), _evaluate(right))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluate(operand))
    raise ValueError("use only numbers and + - * /")


def _schema(name: str, description: str, *arguments: str) -> ChatCompletionFunctionToolParam:
    parameters: dict[str, object] = {
        "type": "object",
        "properties": {argument: {"type": "string"} for argument in arguments},
        "required": list(arguments),
    }
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


TOOLS: dict[str, Callable[..., Any]] = {
    tool.__name__: tool for tool in (search_docs, calculate, get_date)
}
SCHEMAS = [
    _schema("search_docs", "Search the Skiff manual.", "query"),
    _schema("calculate", "Work out an arithmetic expression.", "expression"),
    _schema("get_date", "Get today's date."),
]
