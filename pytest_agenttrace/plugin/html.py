"""Adds each test's traces to pytest-html's report, if one was asked for."""

import pytest


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("htmlpath", None):
        from pytest_agenttrace.plugin.html_extras import Baselines, Panels

        config.pluginmanager.register(Baselines(), "agenttrace-Baselines")
        if not hasattr(config, "workerinput"):
            config.pluginmanager.register(Panels(), "agenttrace-Panels")
