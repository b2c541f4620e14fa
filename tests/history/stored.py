"""Run files made from traces, and the command run on them in this process."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from pytest_agenttrace.cli.main import main
from pytest_agenttrace.history.run import Run, RunInfo, Setup, StoredTest, StoredTrace
from pytest_agenttrace.history.run_file import fingerprint, write_run
from pytest_agenttrace.settings import RUNS_FOLDER
from pytest_agenttrace.trace.form import to_json

FROZEN = Path(__file__).with_name("format_1.json")


def run_of(day, tests, *, mode="live", prompt="Be brief.", model="test-model", **info):
    """`tests` maps a name to a trace, an outcome, or both. The run's id starts with its day."""
    started = f"{datetime(2026, 1, 1) + timedelta(days=day):%Y-%m-%dT%H:%M:%S.%f}Z"
    info = {"id": f"{day:04}{'a' * 12}", "exit_status": 0, **info}
    key = fingerprint(prompt.encode())
    run = Run(RunInfo(started=started, mode=mode, **info), [], prompts={key: prompt})
    for name, given in tests.items():
        parts = given if isinstance(given, tuple) else (given,)
        outcome = next((part for part in parts if isinstance(part, str)), "passed")
        run.tests.append(test := StoredTest(f"test_it.py::{name}", outcome))
        for trace in (part for part in parts if not isinstance(part, str)):
            test.mode = mode
            test.traces.append(len(run.traces))
            stored = StoredTrace("test_it.py", name, mode, to_json(trace))
            stored.setups.append(Setup(model, key))
            run.traces.append(stored)
    return run


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.splitlines()


class Kept:
    """The project in the current folder."""

    def __init__(self, path, capsys):
        self.folder = path / RUNS_FOLDER
        self.index = self.folder.with_name("index.duckdb")
        self._capsys = capsys

    def add(self, day, tests, **options):
        return self.write(run_of(day, tests, **options))

    def write(self, run):
        return write_run(self.folder, run)

    def command(self, *words):
        self._capsys.readouterr()
        status = main([str(word) for word in words])
        return Done(status, *self._capsys.readouterr())
