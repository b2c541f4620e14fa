"""A bar that fills as the budget is spent. In a log, one line for each round."""

import pytest

from pytest_agenttrace.optimize.arena import Arena
from pytest_agenttrace.trace.drawing.text import clip

_BAR = 20


class Progress:
    def __init__(self, config: pytest.Config) -> None:
        self._terminal = config.pluginmanager.get_plugin("terminalreporter")
        self._config = config
        self._shown: tuple[int, int] | None = None

    def say(self, text: str) -> None:
        if self._terminal:
            self._terminal.write_line(text)
            self._terminal.flush()

    def show(self, arena: Arena) -> None:
        if not self._terminal:
            return
        state = len(arena.candidates), arena.best.number
        if self._terminal.isatty():
            writer = self._config.get_terminal_writer()
            width = writer.fullwidth - 1
            writer.write(f"\r{clip(_line(arena), width):<{width}}", flush=True)
        elif state != self._shown:
            self.say(_line(arena))
        self._shown = state

    def finish(self, arena: Arena) -> None:
        self._shown = None
        self.show(arena)
        if self._terminal and self._terminal.isatty():
            self._terminal.write("\n")


def _line(arena: Arena) -> str:
    ledger = arena.ledger
    filled = min(_BAR * ledger.spent // max(ledger.budget, 1), _BAR)
    score = arena.score(arena.best, arena.splits.validation)
    return (
        f"[{'#' * filled:.<{_BAR}}] round {len(arena.candidates) - 1}, "
        f"best {'-' if score is None else f'{score:.2f}'}, "
        f"{ledger.spent}/{ledger.budget} calls"
    )
