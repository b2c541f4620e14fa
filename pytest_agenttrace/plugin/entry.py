"""The pytest entry point. Every suite imports it, so it loads nothing heavy."""

import importlib
from collections.abc import Generator

import pytest

from pytest_agenttrace.plugin import hookspecs, options
from pytest_agenttrace.plugin.credentials import ImportCredentials, MissingKeyNotice
from pytest_agenttrace.plugin.fixture_runs import FixtureRuns
from pytest_agenttrace.plugin.lifecycle import Lifecycle
from pytest_agenttrace.plugin.marker import MARKER_HELP
from pytest_agenttrace.plugin.results import RESULTS, Results
from pytest_agenttrace.plugin.shared_captures import SharedCaptures
from pytest_agenttrace.plugin.suite import SUITE, Suite
from pytest_agenttrace.plugin.summary import Summary

# Not `pytest_plugins`, which would mark each of them for assertion rewriting.
_FEATURES = ("fixtures", "judge", "history", "coverage", "mutate", "trials", "html", "optimize")


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    options.add_options(parser)
    for feature in _FEATURES:
        pluginmanager.register(importlib.import_module(f"{__package__}.{feature}"))


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    settings = options.read_settings(early_config)
    mode = options.forced_mode(early_config.known_args_namespace.agenttrace_mode) or settings.mode
    with ImportCredentials(early_config.rootpath, settings, mode).while_importing():
        return (yield)


def pytest_configure(config: pytest.Config) -> None:
    options.refuse_unknown_settings(config)
    config.addinivalue_line("markers", MARKER_HELP)
    suite = config.stash[SUITE] = Suite(config)
    options.check_endpoints(suite.settings)
    lifecycle = Lifecycle(suite)
    plugins: list[object] = [suite, lifecycle, FixtureRuns(lifecycle)]
    credentials = ImportCredentials(config.rootpath, suite.settings, suite.mode())
    if credentials.needed:
        plugins.append(credentials)
    if config.option.agenttrace_prune:
        from pytest_agenttrace.plugin.prune import Prune

        plugins.append(Prune(suite))
    if not suite.is_worker:
        results = config.stash[RESULTS] = Results()
        plugins += [results, SharedCaptures(suite, results), Summary(suite, results)]
        if credentials.recorded and suite.mode() == "auto":
            plugins.append(MissingKeyNotice(config.rootpath, credentials, suite.notices))
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"agenttrace-{type(plugin).__name__}")
