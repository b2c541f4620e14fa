"""What a test asserted, for coverage and the run's summary."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class AssertionLog:
    """`tools` holds the names that an assertion's pattern or `calls_to` mentioned."""

    passed: int = 0
    failed: int = 0
    tools: set[str] = field(default_factory=set)
