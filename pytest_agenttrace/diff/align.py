"""What changed between two runs."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from pytest_agenttrace.diff.arguments import Arguments, Strictness
from pytest_agenttrace.diff.keys import Keys
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.drawing.rows import Row
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.outline import Outliner


class TraceDiff:
    """`calls_changed` is exact, and does not depend on how `rows` lines the two runs up."""

    def __init__(self, before: Trace, after: Trace, arguments: Arguments) -> None:
        self.before, self.after = before, after
        outliner, self._keys = Outliner(), Keys(arguments)
        self._runs = outliner.outline(before), outliner.outline(after)
        self.calls_changed = self._keys.read(self._runs[0]) != self._keys.read(self._runs[1])

    @property
    def gap(self) -> Missing | None:
        """Why calls that look the same may still differ. A pass needs this to be None."""
        unrecorded = (
            self._keys.args[entry]
            for run in reversed(self._runs)
            for entry in run.walk()
            if isinstance(self._keys.args.get(entry), Missing)
        )
        return self.after.calls_gap or next(unrecorded, None) or self.before.calls_gap

    @cached_property
    def rows(self) -> list[Row]:
        """The later run from top to bottom, with what it lost where that used to be."""
        from pytest_agenttrace.diff.rows import aligned_rows

        return aligned_rows(*self._runs, self._keys)

    def tally(self) -> dict[str, int]:
        """Calls gained or lost, for each tool whose count changed."""
        counts = Counter(redact(call.name) for call in self.after.seen_calls)
        counts.subtract(redact(call.name) for call in self.before.seen_calls)
        return {name: change for name, change in counts.items() if change}


def compare(
    before: Trace, after: Trace, *, args: Strictness = "values", ignore: Iterable[str] = ()
) -> TraceDiff:
    return TraceDiff(before, after, Arguments(args, ignore))
