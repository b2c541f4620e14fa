"""Whether the runs tested the code that is about to be deployed, lately and in earnest."""

import time
from collections.abc import Iterator, Sequence

from pytest_agenttrace.history.gate.finding import Finding, about
from pytest_agenttrace.history.gate.gather import is_of, start_of
from pytest_agenttrace.history.git import Checkout
from pytest_agenttrace.history.run import RunInfo


def check_code(runs: Sequence[RunInfo], code: Checkout, *, allow_dirty: bool) -> Iterator[Finding]:
    if len({run.commit for run in runs}) > 1:
        yield from about((run.label for run in runs), "The runs are of different commits.")
    elif code.commit is None:
        yield Finding(
            "The runs were not checked against a commit: there is no git checkout and no --commit.",
            holds=False,
        )
    elif not is_of(runs[0], code.commit):
        yield Finding(
            "The runs are stale: they are not of the commit to deploy, which is HEAD or --commit.",
            [f"tested: {runs[0].commit or 'no known commit'}", f"to deploy: {code.commit}"],
        )
    remedy = "" if allow_dirty else " Commit them and run again, or pass --allow-dirty."
    if edited := [run.label for run in runs if run.dirty]:
        sentence = f"Uncommitted edits were tested, and not the commit.{remedy}"
        yield from about(edited, sentence, holds=not allow_dirty)
    elif code.dirty:
        yield Finding(f"The checkout has edits that no run tested.{remedy}", holds=not allow_dirty)


def check_kind(
    runs: Sequence[RunInfo], mode: str | None, max_age: float | None
) -> Iterator[Finding]:
    yield from about(
        (run.label for run in runs if run.update),
        "A run with --agenttrace-update proves nothing: assert_unchanged cannot fail in it.",
    )
    yield from about(
        (f"{run.label}: {run.mode}" for run in runs if mode not in (None, run.mode)),
        f"Not every run is in {mode} mode.",
    )
    if max_age is not None:
        old = (run.label for run in runs if time.time() - start_of(run) > max_age)
        yield from about(old, "Runs older than --max-age: {}.")
