"""Fills the templates. Whatever they print is escaped, redacted and free of control characters."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.drawing.text import counted, escaped


def render(template: str, /, **context: Any) -> Markup:
    return Markup(_environment().get_template(template).render(context))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"counted": counted, "duration": duration}
    return environment


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{round(seconds * 1000, 2):.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def _shown(value: object) -> object:
    """A right-to-left override or a NUL is spelt out, as on the terminal. Line breaks stay."""
    if isinstance(value, Markup | int | float):
        return value
    text = redact(str(value))
    return text if text.isprintable() else "\n".join(map(escaped, text.split("\n")))
