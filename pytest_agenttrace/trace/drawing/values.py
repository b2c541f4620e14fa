"""Values and calls on one line. Secrets go before anything is cut, or half of one would stay."""

from collections.abc import Sequence
from typing import Any

from pytest_agenttrace.redaction import redact_json
from pytest_agenttrace.trace.drawing.text import clip, columns, escaped, fits, printable
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.nodes import ToolCall

NOT_RECORDED = "<not recorded>"
_NARROWEST_VALUE = 12
_CLOSERS = {'"': '"', "[": "]", "{": "}"}


def json_type(value: Any) -> str:
    """The type by the name that a pattern would use: `str`, `int`, `dict`, `None`."""
    return "None" if value is None else type(value).__name__


def spell(value: Any) -> str:
    """The whole value as printable JSON."""
    if isinstance(value, Missing):
        return NOT_RECORDED
    try:
        return escaped(json_text(redact_json(value)))
    except ValueError:  # It holds itself, or more digits than Python will print.
        return f"<{json_type(value)}>"


def shorten(spelt: str, width: int) -> str:
    """Cut a spelt value, keeping the quote or bracket that tells its type."""
    if fits(spelt, width):
        return spelt
    closer = _CLOSERS.get(spelt[0], "")
    return clip(spelt.removesuffix(closer), width - len(closer)) + closer


def show_value(value: Any, width: int = 60) -> str:
    return shorten(spell(value), width)


def show_key(key: object) -> str:
    return printable(key) if isinstance(key, str) and key.isidentifier() else show_value(key, 40)


def arguments_of(call: ToolCall) -> list[tuple[str, str]]:
    """Each argument as its label, such as `limit=`, and its spelt value."""
    if isinstance(call.maybe_args, Missing):
        return [("", NOT_RECORDED)]
    if call.maybe_args is None:
        return [("not a JSON object: ", printable(or_else(call.maybe_raw_args, NOT_RECORDED)))]
    return [(f"{show_key(key)}=", spell(value)) for key, value in call.maybe_args.items()]


def show_call(call: ToolCall, width: int = 80) -> str:
    return fit_call(printable(call.name), arguments_of(call), width)


def fit_call(name: str, arguments: Sequence[tuple[str, str]], width: int) -> str:
    """The longest values give way first, then the last arguments.

    An argument that is all label is never cut, and is the last to be left out.
    """
    name = clip(name, width - (3 if arguments else 2))
    room = width - columns(name) - 2
    by_worth = sorted(range(len(arguments)), key=lambda index: bool(arguments[index][1]))
    for count in range(min(len(arguments), max(room // 4, 1)), 0, -1):
        kept = [arguments[index] for index in sorted(by_worth[:count])]
        more = ["…"] if count < len(arguments) else []
        spare = room + 2 - sum(columns(label) + 2 for label, _ in kept) - 3 * len(more)
        share = _fair_share([columns(clip(value, width + 1)) for _, value in kept], spare)
        if share >= _NARROWEST_VALUE:
            shown = [label + _cut(label, value, share) for label, value in kept]
            return f"{name}({', '.join(shown + more)})"
    return f"{name}({'…' if arguments else ''})"


def _cut(label: str, value: str, width: int) -> str:
    # Arguments that are not JSON must not gain the bracket that they lack.
    return shorten(value, width) if label.endswith("=") else clip(value, width)


def _fair_share(needs: list[int], room: int) -> int:
    """The widest that any one value may be, for all to fit."""
    for served, need in enumerate(sorted(needs)):
        share = room // (len(needs) - served)
        if need > share:
            return share
        room -= need
    return max(*needs, _NARROWEST_VALUE)
