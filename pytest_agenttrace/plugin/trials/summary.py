"""The lines about trials at the end of a pytest run."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pytest

from pytest_agenttrace.history.trials.summary import Trials
from pytest_agenttrace.trace.drawing import printable
from pytest_agenttrace.trace.drawing.text import counted

_MOST_PASSES = 10
_WHY_ONCE = {
    "replayed": "replayed. Trials need --agenttrace-mode=live or record",
    "idle": "no run of the agent to repeat",
}


def write_summary(terminal: pytest.TerminalReporter, extras: Mapping[str, dict[str, Any]]) -> None:
    terminal.write_sep("=", "agenttrace trials")
    tried = [(test, trials) for test, noted in extras.items() if (trials := Trials.among(noted))]
    tried.sort(key=lambda pair: (pair[1].verdict == "pass", _share(pair[1]), pair[0]))
    passes = sum(trials.verdict == "pass" for _, trials in tried)
    unlisted = 0 if terminal.verbosity > 0 else max(passes - _MOST_PASSES, 0)
    for test, trials in tried[: len(tried) - unlisted]:
        terminal.write_line(printable(test), bold=True)
        for line in trials.lines():
            terminal.write_line(f"  {line}", red=trials.verdict != "pass")
    if unlisted:
        terminal.write_line(f"{counted(unlisted, 'more test')} passed. -v lists them.")
    reasons = Counter(noted["ran_once"] for noted in extras.values() if "ran_once" in noted)
    for reason, count in reasons.items():
        terminal.write_line(f"{counted(count, 'test')} ran once: {_WHY_ONCE[reason]}.")


def _share(trials: Trials) -> float:
    return trials.passed / trials.ran if trials.ran else 0
