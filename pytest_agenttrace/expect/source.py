"""Python source that reads well, and in which text from a trace can only ever be a literal."""

import keyword
import math
import re
from dataclasses import dataclass, field
from typing import Any

from pytest_agenttrace.expect.values import MAX_DEPTH
from pytest_agenttrace.redaction import redact, redact_json

_LINE = 88


@dataclass
class Code:
    """An expression: `opening` alone, or items between `opening` and `closing`."""

    opening: str
    items: list["Code"] = field(default_factory=list)
    closing: str = ""
    comment: str = ""

    def labelled(self, label: str) -> "Code":
        return Code(label + self.opening, self.items, self.closing)

    def lines(self, indent: str, end: str = "") -> list[str]:
        above = [f"{indent}# {self.comment}"] if self.comment else []
        line = f"{indent}{self._flat()}{end}"
        if not self.items or (len(line) <= _LINE and not self._holds_comment()):
            return [*above, line]
        inner = [line for item in self.items for line in item.lines(indent + "    ", ",")]
        return [*above, indent + self.opening, *inner, indent + self.closing + end]

    def _flat(self) -> str:
        return self.opening + ", ".join(item._flat() for item in self.items) + self.closing

    def _holds_comment(self) -> bool:
        return any(item.comment or item._holds_comment() for item in self.items)


def string(text: str) -> str:
    literal = repr(text)
    return literal if "'" in text or '"' in text else f'"{literal[1:-1]}"'


def call_pattern(tool: str, args: dict[str, Any], needs: set[str]) -> Code:
    """A pattern for a call with these arguments. The names that it uses are added to `needs`."""
    name = Code(string(redact(tool)))
    values = {key: value_pattern(value, needs) for key, value in args.items() if is_public(key)}
    if not values:
        return name
    needs.add("call")
    if all(map(is_name, values)):
        items = [value.labelled(f"{key}=") for key, value in values.items()]
    else:
        items = [Code("{", [value.labelled(f"{string(k)}: ") for k, value in values.items()], "}")]
    return Code("call(", [name, *items], ")")


def is_name(text: str) -> bool:
    # Python folds some letters in names outside ASCII, which would change the argument.
    return bool(re.fullmatch(r"_?[A-Za-z][A-Za-z0-9_]*", text)) and not keyword.iskeyword(text)


def value_pattern(value: Any, needs: set[str], depth: int = 0) -> Code:
    """A pattern for exactly this value; `ANY`, noted in `needs`, where none can be written."""
    if isinstance(value, list) and depth < MAX_DEPTH:
        return Code("[", [value_pattern(item, needs, depth + 1) for item in value], "]")
    if isinstance(value, dict) and depth < MAX_DEPTH and is_public(list(value)):
        items = [
            value_pattern(v, needs, depth + 1).labelled(f"{string(k)}: ") for k, v in value.items()
        ]
        return Code("{", items, "}")
    if isinstance(value, list | dict) or not is_public(value) or _has_no_literal(value):
        needs.add("ANY")
        return Code("ANY")
    return Code(string(value) if isinstance(value, str) else repr(value))


def is_public(value: Any) -> bool:
    return bool(redact_json(value) == value)


def _has_no_literal(value: Any) -> bool:
    return isinstance(value, float) and not math.isfinite(value)
