"""What drift watches. Each measure is a query that gives a value for a test in a live run."""

from dataclasses import dataclass

from pytest_agenttrace.history.index.tables import ARGUMENT_TYPES


@dataclass(frozen=True)
class Measure:
    """`values` selects key, test, run and value. Each key, such as a tool, is a series of its own.

    Values are compared as ln(value + `offset`), so that one runaway test cannot swamp the rest.
    A shift must be by `least_ratio` and by `least_gap` to be worth reporting. A `jumpy` measure
    has bad nights that mean nothing.
    """

    name: str
    values: str
    least_ratio: float = 1.2
    least_gap: float = 0.0
    offset: float = 1.0
    falls_too: bool = False
    jumpy: bool = False


def _of_a_trace(column: str, condition: str = "answered") -> str:
    return (
        f"SELECT 0::BIGINT AS key, test, run, {column} AS value FROM internal.live_traces "
        f"WHERE {condition} AND {column} >= 0"
    )


def _of_a_tool(column: str) -> str:
    return (
        f"SELECT tool AS key, test, run, {column} AS value FROM internal.live_tools "
        f"WHERE {column} IS NOT NULL"
    )


_USE = """
SELECT tool AS key, test, run, list_contains(tools, tool)::INTEGER AS value
FROM internal.live_traces JOIN (SELECT DISTINCT test, tool FROM internal.live_tools) USING (test)
WHERE answered
"""

_TYPE = f"""
SELECT argument * {len(ARGUMENT_TYPES)} + bit AS key, test, run, types >> bit & 1 AS value
FROM internal.live_arguments JOIN (
    SELECT argument, bit
    FROM (SELECT key AS argument, bit_or(types) AS seen FROM internal.names GROUP BY key),
        range({len(ARGUMENT_TYPES)}) AS bits(bit)
    WHERE bit_count(seen) > 1 AND seen >> bit & 1 = 1
) USING (argument)
"""

MEASURES = (
    Measure("type", _TYPE),
    Measure("use", _USE, falls_too=True),
    Measure("retries", _of_a_tool("retries")),
    Measure("tool_errors", _of_a_tool("errors")),
    Measure("model_errors", _of_a_trace("model_errors", "true"), jumpy=True),
    Measure("tokens", _of_a_trace("tokens"), least_ratio=1.1),
    Measure("cost", _of_a_trace("cost"), least_ratio=1.1, offset=1e-6),
    Measure("latency", _of_a_trace("latency"), 1.25, least_gap=0.05, offset=0.01, jumpy=True),
)
