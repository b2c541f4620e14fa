"""Coverage as lines for a terminal."""

from collections.abc import Iterable, Iterator

from pytest_agenttrace.coverage.measure import Coverage, ToolCoverage
from pytest_agenttrace.trace.drawing.text import NARROWEST, columns, counted, printable, wrap

_HEADINGS = ("Tool", "Success", "Error", "Optional", "Enum")
_MOST_TRANSITIONS = 20


def headline(coverage: Coverage) -> str:
    if not coverage.tools:
        return "Tool coverage: there is no tool to measure"
    return (
        f"Tool coverage: {coverage.percent:g}%, {coverage.covered_paths} of {coverage.paths} "
        f"paths, from {counted(coverage.passing_tests, 'passing test')}"
    )


def coverage_lines(coverage: Coverage, width: int = 80) -> list[str]:
    lines = [*_table(coverage.tools), ""] if coverage.tools else []
    for finding in _findings(coverage):
        first, *rest = wrap(printable(finding), max(width, NARROWEST) - 2)
        lines += [first, *(f"  {line}" for line in rest)]
    return [*lines, *_transitions(coverage), headline(coverage)]


def _table(tools: list[ToolCoverage]) -> Iterator[str]:
    rows = [_HEADINGS, *map(_row, tools)]
    widest = max(columns(row[0]) for row in rows)
    for name, *cells in rows:
        padding = " " * (widest - columns(name))
        yield (name + padding + "".join(cell.rjust(10) for cell in cells)).rstrip()


def _row(tool: ToolCoverage) -> tuple[str, ...]:
    none = "?" if tool.unknown else "-"
    paths = (f"{count:,}" if count else none for count in (tool.succeeded, tool.failed))
    shares = (f"{sum(d.values())}/{len(d)}" if d else "" for d in (tool.optional, tool.choices))
    return printable(tool.name), *paths, *shares


def _findings(coverage: Coverage) -> Iterator[str]:
    called = [tool for tool in coverage.tools if tool.calls]
    seen = [tool for tool in called if not tool.unknown]
    yield from _listing("Never called", (t.name for t in coverage.tools if not t.calls))
    yield from _listing("Never succeeded", (t.name for t in seen if not t.succeeded))
    yield from _listing("Never failed", (t.name for t in seen if not t.failed))
    yield from _listing(
        "Success or error not recorded (watch them with agent_tools.watch)",
        (tool.name for tool in called if tool.unknown and tool.missing_paths),
    )
    yield from _listing(
        "Never used", (f"{tool.name}({', '.join(tool.unused)})" for tool in called if tool.unused)
    )
    yield from _listing("Called but never asserted on", coverage.never_asserted)
    yield from _listing("Asserted on but never offered", coverage.never_offered)
    yield from _listing("Excluded", coverage.excluded)
    if coverage.unlisted:
        yield (
            f"The tools offered were not recorded in {counted(coverage.unlisted, 'test')}, so a "
            "tool that is neither called nor watched may be missing here."
        )


def _transitions(coverage: Coverage) -> Iterator[str]:
    commonest = sorted(coverage.transitions.items(), key=lambda entry: -entry[1])
    shown = {printable(f"{a} → {b}"): count for (a, b), count in commonest[:_MOST_TRANSITIONS]}
    if shown:
        yield "Transitions seen:"
    for step, count in shown.items():
        yield f"  {step:{max(map(len, shown))}}{count:6,}"
    if more := commonest[_MOST_TRANSITIONS:]:
        yield f"  and {len(more):,} more"


def _listing(title: str, names: Iterable[str]) -> list[str]:
    listed = ", ".join(names)
    return [f"{title}: {listed}"] if listed else []
