"""Marks HTTP that serves a request which is being recorded already."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

is_passing = ContextVar("agenttrace_passing_through", default=False)


@contextlib.contextmanager
def passing_through() -> Iterator[None]:
    token = is_passing.set(True)
    try:
        yield
    finally:
        is_passing.reset(token)
