"""The options of `--agenttrace-mutate`, which keeps the whole run in replay."""

import argparse
from collections.abc import Generator

import pytest

from pytest_agenttrace.plugin.options import option_group
from pytest_agenttrace.plugin.suite import SUITE


def pytest_addoption(parser: pytest.Parser) -> None:
    group = option_group(parser)
    group.addoption(
        "--agenttrace-mutate",
        action="store_true",
        help="Rerun each passing test in replay against altered traces, and list the changes "
        "that it does not notice.",
    )
    group.addoption(
        "--agenttrace-mutate-judge",
        action="store_true",
        help="As --agenttrace-mutate, and make live judge calls to count how often the judge "
        "still passes a run whose grounding call is removed.",
    )


def _is_wanted(option: argparse.Namespace) -> bool:
    return bool(option.agenttrace_mutate or option.agenttrace_mutate_judge)


def _force_replay(option: argparse.Namespace) -> None:
    if not _is_wanted(option):
        return
    mode = option.agenttrace_mode
    clashes = {
        f"--agenttrace-mode={mode}": mode not in (None, "replay"),
        "--agenttrace-update": option.agenttrace_update,
        "--agenttrace-prune": option.agenttrace_prune,
        "--optimize-prompt": option.optimize_prompt,
    }
    for other, is_given in clashes.items():
        if is_given:
            raise pytest.UsageError(
                f"--agenttrace-mutate only replays and saves nothing: it cannot go with {other}."
            )
    option.agenttrace_mode = "replay"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    _force_replay(early_config.known_args_namespace)
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    _force_replay(config.option)


@pytest.hookimpl(trylast=True, specname="pytest_configure")
def pytest_configure_mutation(config: pytest.Config) -> None:
    if _is_wanted(config.option) and not config.option.collectonly:
        from pytest_agenttrace.plugin.mutate.session import Mutating

        config.pluginmanager.register(Mutating(config.stash[SUITE]), "agenttrace-Mutating")
