"""The words for a line that stands for many rows."""

from pytest_agenttrace.trace.drawing.folding import Fold, arguments_text
from pytest_agenttrace.trace.drawing.text import columns, printable
from pytest_agenttrace.trace.drawing.values import arguments_of, fit_call, shorten, spell
from pytest_agenttrace.trace.json_text import json_text


def rounds_heading(fold: Fold) -> str:
    """`round 2`, `rounds 2–15`, or for one step of a longer cycle `rounds 2, 4 … 14`."""
    numbers = [row.round or 0 for row in fold]
    first, last = numbers[0], numbers[-1]
    if len(numbers) == 1:
        heading = f"round {first}"
    elif last - first == len(numbers) - 1:
        heading = f"rounds {first}–{last}"
    elif len(numbers) <= 3:
        heading = f"rounds {', '.join(map(str, numbers))}"
    else:
        heading = f"rounds {first}, {numbers[1]} … {last}"
    return f"former {heading}" if fold[0].status == "removed" else heading


def repeat_count(fold: Fold) -> str:
    if len(fold) == 1:
        return ""
    distinct = len({arguments_text(row) for row in fold})
    if fold[0].changes:
        exact = distinct == 1 and len({json_text(dict(row.changes)) for row in fold}) == 1
        return f"  ×{len(fold):,}" if exact else f"  and {len(fold) - 1:,} like it"
    return f"  ×{len(fold):,}" + (f" ({distinct:,} distinct)" if 1 < distinct < len(fold) else "")


def show_loop(fold: Fold, width: int) -> str:
    """The call, with the first and last values of each argument that varies."""
    calls = [row.call for row in fold if row.call]
    arguments = arguments_of(calls[0])
    every = [call.maybe_args for call in calls if isinstance(call.maybe_args, dict)]
    for index, key in enumerate(every[0] if every[1:] else ()):
        label, first = arguments[index]
        text = json_text(every[0][key])
        others = (args[key] for args in reversed(every) if json_text(args[key]) != text)
        room = max((width - columns(calls[0].name) - columns(label)) // 2 - 5, 8)
        if last := next((shorten(spell(other), room) for other in others), None):
            arguments[index] = f"{label}{shorten(first, room)} … {last}", ""
    return fit_call(printable(calls[0].name), arguments, width)
