"""Plays the year: `python -m benchmarks.year FOLDER`. It leaves each week's output there."""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.year.edits import Deploy
from benchmarks.year.harmless import HARMLESS
from benchmarks.year.regressions import REGRESSIONS

PROJECT = Path(__file__).with_name("project")
YEAR = random.Random(52).sample([*REGRESSIONS, *HARMLESS], k=52)

# In replay mode any prompt edit fails with a miss, which would hold a deploy for no merit of ours.
_PYTEST = (sys.executable, "-m", "pytest", "-p", "agenttrace", "--agenttrace-mode=auto", "-q")
_GATE = (str(Path(sys.executable).with_name("agenttrace")), "gate")
_GIT = ("git", "-c", "user.name=year", "-c", "user.email=year@example.com")


@dataclass(frozen=True)
class Week:
    deploy: Deploy
    held: bool
    pytest_said: str
    gate_said: str

    @property
    def named_by_gate(self) -> bool:
        """In an error's first line or on a marked line. An unchanged line does not count."""
        naming = rf"^ +(\w+Error: .*\b|[-+~>] +){self.deploy.culprit}\b"
        return self.held and bool(re.search(naming, self.gate_said, re.M))

    @property
    def marked_in_diff(self) -> bool:
        return bool(re.search(rf"^  [-+~>] +{self.deploy.culprit}\(", self.pytest_said, re.M))

    def row(self, number: int) -> str:
        counts = [
            match[1] if (match := re.search(pattern, self.pytest_said, re.M)) else "0"
            for pattern in (r"^(\d+) failed", r"^(\d+) passing tests? changed", r"(\d+) sent \(")
        ]
        named = ["yes" if fact else "no" for fact in (self.named_by_gate, self.marked_in_diff)]
        call = [f"`{self.deploy.culprit}`", *named] if self.deploy.culprit else ["", "", ""]
        cells = [str(number), self.deploy.title, "held" if self.held else "shipped", *counts, *call]
        return f"| {' | '.join(cells)} |"


class Team:
    """A git repository with the agent, its tests and their cassettes."""

    def __init__(self, folder: Path) -> None:
        self._folder = shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("__py*"))
        (folder / ".gitignore").write_text("__pycache__/\n")
        self._run(*_GIT, "init", "--initial-branch=main")
        self._commit("Add the agent and its tests")
        self._run(*_PYTEST, "--agenttrace-update")
        self._commit("Record the cassettes")

    def attempt(self, deploy: Deploy) -> Week:
        """A regression is taken back even if it shipped, so that no week is held for another's."""
        self._run(*_GIT, "clean", "-fdx", "--exclude=/.agenttrace/runs", "--exclude=.gitignore")
        for edit in deploy.edits:
            edit(self._folder)
        self._commit(deploy.title)
        tests = self._run(*_PYTEST, "--tb=short", may_exit=(0, 1))
        gate = self._run(*_GATE, may_exit=(0, 1))
        week = Week(deploy, gate.returncode == 1, tests.stdout, gate.stdout)
        if week.held or deploy.culprit:
            self._run(*_GIT, "reset", "--hard", "HEAD~")
        else:
            self._commit("Record the cassettes")
        return week

    def _commit(self, subject: str) -> None:
        self._run(*_GIT, "add", "--all")
        self._run(*_GIT, "commit", "--allow-empty", "--no-gpg-sign", "-m", subject)

    def _run(
        self, *words: str, may_exit: tuple[int, ...] = (0,)
    ) -> subprocess.CompletedProcess[str]:
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("GITHUB_", "GIT_"))}
        environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "100"}
        done = subprocess.run(
            words, cwd=self._folder, env=environment, capture_output=True, text=True, check=False
        )
        # A crash exits with 1 too, and must not count as a held deploy.
        if done.returncode not in may_exit or "Traceback" in done.stderr:
            sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
        return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    parser.add_argument("weeks", type=int, nargs="*", help="play only these (default: 1 to 52)")
    arguments = parser.parse_args()
    team, weeks = Team(arguments.folder / "project"), []
    print("| Week | Deploy | Gate | Failed | Changed | Sent | Call | Named | Marked |")
    print("|---" * 9 + "|")
    for number in arguments.weeks or range(1, len(YEAR) + 1):
        weeks.append(week := team.attempt(YEAR[number - 1]))
        (arguments.folder / f"{number:02}-pytest.txt").write_text(week.pytest_said)
        (arguments.folder / f"{number:02}-gate.txt").write_text(week.gate_said)
        print(week.row(number), flush=True)
    bad = [week for week in weeks if week.deploy.culprit]
    good = [week for week in weeks if not week.deploy.culprit]
    print(f"\nRegressions held: {sum(week.held for week in bad)} of {len(bad)}")
    print(f"False alarms: {sum(week.held for week in good)} of {len(good)}")
    print(f"The gate names the call: {sum(week.named_by_gate for week in bad)} of {len(bad)}")
    print(f"pytest's diff marks it: {sum(week.marked_in_diff for week in bad)} of {len(bad)}")


if __name__ == "__main__":
    main()
