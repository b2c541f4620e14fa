"""What git says about the code under test."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

_COMMIT_VARIABLES = ("GITHUB_SHA", "CI_COMMIT_SHA", "CIRCLE_SHA1", "BUILDKITE_COMMIT", "GIT_COMMIT")
_BRANCH_VARIABLES = (
    "GITHUB_HEAD_REF",
    "GITHUB_REF_NAME",
    "CI_COMMIT_REF_NAME",
    "CIRCLE_BRANCH",
    "BUILDKITE_BRANCH",
    "GIT_BRANCH",
)


@dataclass(frozen=True)
class Checkout:
    """`dirty` means that tracked files differ from the commit."""

    commit: str | None
    branch: str | None
    dirty: bool


def checkout(folder: Path, ignoring: Path | None = None) -> Checkout:
    """CI often checks out no branch, or copies the code without git. Its variables fill in.

    Edits under `ignoring`, which is absolute or relative to `folder`, do not count.
    """
    status = "status", "--porcelain=v2", "--branch", "-uno", "--no-ahead-behind"
    lines = _git(folder, *status, "--", ":/", f":(exclude,literal){ignoring}") if ignoring else []
    lines = lines or _git(folder, *status)  # git refuses a path outside the repository.
    facts = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# branch."))
    named = {key: value for key, value in facts.items() if value not in ("(initial)", "(detached)")}
    return Checkout(
        named.get("branch.oid") or _first_set(_COMMIT_VARIABLES),
        named.get("branch.head") or _first_set(_BRANCH_VARIABLES),
        dirty=any(not line.startswith("#") for line in lines),
    )


def commit_named(revision: str) -> str | None:
    """The commit that a name such as `HEAD~2` or `v1.4` stands for, in the current folder."""
    lines = _git(Path(), "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return lines[0] if lines else None


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next(filter(None, map(os.environ.get, variables)), None)


def _git(folder: Path, *words: str) -> list[str]:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *words],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=10,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return done.stdout.splitlines()
