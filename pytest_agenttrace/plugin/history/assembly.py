"""Puts a `Run` together from what pytest and the plugin saw, with no secret or machine path."""

import os
import re
import sys
from dataclasses import replace
from datetime import UTC, datetime
from glob import glob
from pathlib import Path
from typing import Any

import pytest

from pytest_agenttrace import redaction
from pytest_agenttrace.history.git import Checkout
from pytest_agenttrace.history.run import PaidCall, Run, RunInfo, Setup, StoredTest, StoredTrace
from pytest_agenttrace.history.run_file import fingerprint
from pytest_agenttrace.plugin.history.model_use import ModelUse
from pytest_agenttrace.plugin.history.outcomes import Ending, Outcomes
from pytest_agenttrace.plugin.history.selection import Selection, shard_of
from pytest_agenttrace.plugin.result import Result, RunResult
from pytest_agenttrace.plugin.results import RESULTS
from pytest_agenttrace.plugin.suite import Suite
from pytest_agenttrace.redaction import redact, redact_json

_LONGEST_MESSAGE = 2_000
_FILTERS = {
    "keyword": "-k",
    "markexpr": "-m",
    "deselect": "--deselect",
    "ignore": "--ignore",
    "ignore_glob": "--ignore-glob",
    "lf": "--lf",
    "stepwise": "--stepwise",
}


def describe(suite: Suite, started: float, code: Checkout) -> RunInfo:
    config = suite.config
    _ = suite.store  # Opening it gives redaction the project's patterns.
    clean = _Cleaner(config.rootpath)
    chosen = {flag: config.getoption(name, None) for name, flag in _FILTERS.items()}
    return RunInfo(
        suite.run_id,
        datetime.fromtimestamp(started, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        suite.mode(),
        exit_status=None,
        commit=code.commit,
        branch=code.branch and redact(code.branch),
        dirty=code.dirty,
        shard=shard_of(config),
        paths=[redact(path) for path in _paths(suite)],
        filters=[
            flag if value is True else clean(f"{flag} {value}")
            for flag, value in chosen.items()
            if value
        ],
        update=config.option.agenttrace_update,
    )


def _paths(suite: Suite) -> list[str]:
    config = suite.config
    if config.args_source is pytest.Config.ArgsSource.TESTPATHS:
        return []
    here = config.invocation_params.dir
    paths = {suite.file_name(here / arg) for arg in config.args}
    return [] if "." in paths or _cover_testpaths(config, paths) else sorted(paths)


def _cover_testpaths(config: pytest.Config, paths: set[str]) -> bool:
    root = config.rootpath
    usual = [
        Path(os.path.relpath(root / found, root))
        for pattern in config.getini("testpaths")
        for found in glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 (as pytest does)
    ]
    return bool(usual) and all(any(map(path.is_relative_to, paths)) for path in usual)


def assemble(
    suite: Suite, info: RunInfo, outcomes: Outcomes, selection: Selection, use: ModelUse
) -> Run:
    redaction.refresh()
    clean = _Cleaner(suite.config.rootpath)
    run = Run(
        info,
        tests=[],
        deselected=redact_json(selection.deselected),
        other_shards=redact_json(selection.other_shards),
        collection_errors={clean(k): clean(v) for k, v in outcomes.collection_errors.items()},
        notices=[clean(notice) for notice in suite.notices],
        paid_calls=[PaidCall(**call) for call in redact_json(use.paid_calls)],
        unmetered_calls=use.unmetered_calls,
    )
    traces = _Traces(run)
    results = suite.config.stash[RESULTS].by_test
    for name, ending in (dict.fromkeys(selection.selected, Ending()) | outcomes.by_test).items():
        message = ending.message and clean(ending.message)
        duration = round(ending.duration, 4)
        test = StoredTest(redact(name), ending.outcome, duration, message, ending.reruns)
        if result := results.get(name):
            test.mode, test.counts = result.mode, result.counts
            test.miss = result.miss and clean(result.miss)
            test.extras = redact_json({k: v for k, v in result.extras.items() if k != "setups"})
            test.traces = [traces.add(one, result) for one in result.runs]
        run.tests.append(test)
    return run


class _Traces:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._shared: dict[str, int] = {}
        self._fingerprints: dict[str, str] = {}

    def add(self, one: RunResult, result: Result) -> int:
        """The trace's position in the run."""
        setups = [self._setup(*s) for s in result.extras.get("setups", {}).get(one.name, ())]
        file, name = redact(one.file), redact(one.name)
        trace = StoredTrace(file, name, one.mode, one.trace, one.changed, bool(one.export), setups)
        traces = self._run.traces
        position = self._shared.setdefault(one.export, len(traces)) if one.export else len(traces)
        if position == len(traces):
            traces.append(trace)
        else:
            # One worker called the model, and the others replayed what it got.
            kept = min(traces[position], trace, key=_replayed_rounds)
            changed = traces[position].changed if one.changed is None else one.changed
            traces[position] = replace(kept, changed=changed)
        return position

    def _setup(self, model: str | None, prompt: str, parameters: dict[str, Any]) -> Setup:
        if prompt not in self._fingerprints:
            text = redact(prompt)
            self._fingerprints[prompt] = fingerprint(text.encode(errors="backslashreplace"))
            self._run.prompts[self._fingerprints[prompt]] = text
        return Setup(model and redact(model), self._fingerprints[prompt], redact_json(parameters))


def _replayed_rounds(trace: StoredTrace) -> int:
    return sum(bool(step.get("replayed")) for step in trace.form["steps"])


class _Cleaner:
    """Makes a message fit to store."""

    def __init__(self, root: Path) -> None:
        home = os.path.expanduser("~")  # noqa: PTH111 (pathlib raises where there is no home)
        self._names = {sys.base_prefix: "<python>", sys.prefix: "<python>", home: "~"}
        self._names[str(root)] = "."
        folders = sorted((name for name in self._names if len(name) > 1), key=len, reverse=True)
        self._folders = re.compile(rf"(?<![\w.-])({'|'.join(map(re.escape, folders))})(?![\w-])")

    def __call__(self, text: str) -> str:
        short = self._folders.sub(lambda match: self._names[match[0]], redact(text))
        return short if len(short) <= _LONGEST_MESSAGE else short[:_LONGEST_MESSAGE] + "…"
