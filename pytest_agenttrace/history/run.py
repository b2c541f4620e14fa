"""One pytest run, as its run file holds it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pytest_agenttrace.trace.model import Trace

FAILING = ("failed", "error", "crashed")
NOT_RUN = "not run"
OUTCOMES = ("passed", "skipped", "xfailed", *FAILING, NOT_RUN)


@dataclass
class RunInfo:
    """`started` is ISO 8601 in UTC. `exit_status` is None for a run that never finished.

    `shard` is pytest-split's group and its number of groups. `paths` and `filters` are what the
    command line asked for: both are empty when it asked for the whole suite. `update` is
    `--agenttrace-update`.
    """

    id: str
    started: str
    mode: str
    exit_status: int | None
    duration: float = 0.0
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False
    shard: tuple[int, int] | None = None
    paths: list[str] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)
    update: bool = False

    @property
    def label(self) -> str:
        """Such as `3fa9c1d2 (2026-03-02 04:10, commit 9b1e2f0 on main)`."""
        facts = [self.started[:16].replace("T", " ")]
        if self.commit:
            branch = f" on {self.branch}" if self.branch else ""
            facts.append(f"commit {self.commit[:7]}{'+edits' if self.dirty else ''}{branch}")
        if self.shard:
            facts.append(f"shard {self.shard[0]} of {self.shard[1]}")
        return f"{self.id[:8]} ({', '.join(facts)})"


@dataclass
class StoredTest:
    """`outcome` is passed, skipped, xfailed, one of `FAILING`, or `NOT_RUN`.

    `mode` is None for a test that was not traced. `traces` are positions in `Run.traces`.
    `extras` holds what other parts of the plugin noted, each under its own name.
    """

    id: str
    outcome: str
    duration: float = 0.0
    message: str | None = None
    reruns: int = 0
    mode: str | None = None
    traces: list[int] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    miss: str | None = None
    extras: dict[str, Any] = field(default_factory=dict)


@dataclass
class Setup:
    """A model as the agent asked for it. `prompt` is a key of `Run.prompts`."""

    model: str | None
    prompt: str
    parameters: dict[str, Any] = field(default_factory=dict)


@dataclass
class StoredTrace:
    """A test's own run, or a capture, which is stored once however many tests share it.

    `form` is the trace as `trace.form` writes it. `changed` holds the calls gained or lost per
    tool against the baseline, or None if a passing test's calls are as they last were.
    """

    file: str
    name: str
    mode: str
    form: dict[str, Any]
    changed: dict[str, int] | None = None
    shared: bool = False
    setups: list[Setup] = field(default_factory=list)

    def read(self) -> Trace:
        from pytest_agenttrace.errors import FileError
        from pytest_agenttrace.trace.form import from_json

        try:
            return from_json(self.form)
        except ValueError as error:
            raise FileError(f"The stored trace of {self.name!r} is damaged: {error}.") from None


@dataclass(frozen=True)
class PaidCall:
    """A model call that was really sent. The tokens are None if the reply did not give them."""

    model: str | None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0


@dataclass
class Run:
    """`tests` are all that were selected, traced or not.

    `other_shards` are the tests that pytest-split left to other groups, and `deselected` those
    left out for any other reason. `paid_calls` covers every trial and rerun. `unmetered_calls`
    counts requests sent outside any trace, such as a judge's.
    """

    info: RunInfo
    tests: list[StoredTest]
    traces: list[StoredTrace] = field(default_factory=list)
    prompts: dict[str, str] = field(default_factory=dict)
    deselected: list[str] = field(default_factory=list)
    other_shards: list[str] = field(default_factory=list)
    collection_errors: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    paid_calls: list[PaidCall] = field(default_factory=list)
    unmetered_calls: int = 0

    def traces_of(self, test: StoredTest) -> list[StoredTrace]:
        return [self.traces[position] for position in test.traces]
