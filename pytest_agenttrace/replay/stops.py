"""What stopped a run, kept so that the test fails even if the agent swallowed it."""

import contextlib
from collections.abc import Iterator

from pytest_agenttrace.errors import FileError, RunStopped

_MOST_STOPS = 20


class Stops(list[BaseException]):
    def note(self, stop: BaseException) -> None:
        if len(self) < _MOST_STOPS and str(stop) not in map(str, self):
            self.append(stop)

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except RunStopped as stop:
            self.note(stop)
            raise
        except FileError as error:
            # An SDK would retry an Exception, and then call it a connection error.
            self.note(error)
            raise RunStopped(str(error)) from None
