"""Runs the shared cases and the framework's recipe through real pytest, twice."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).parent
ROOT = HERE.parent.parent

SETTINGS = """
[pytest]
agenttrace_side_effect_tools = issue_refund
"""
CAPTURE_ADVICE = re.compile("OTEL_|OPENINFERENCE_|include_content|content capture")


def record_then_replay(folder, stack):
    (folder / "pytest.ini").write_text(SETTINGS)
    (folder / "test_recipe.py").write_text(recipe(stack))
    shutil.copy(HERE / "cases.py", folder / "test_cases.py")
    shutil.copy(HERE / "stopped.py", folder / "test_stopped.py")

    recorded = _pytest(folder, stack, "record")
    files = _cassettes(folder)
    replayed = _pytest(folder, stack, "replay")

    assert recorded.keys() == replayed.keys()
    assert len(recorded) > 30
    for (module, name), failure in recorded.items():
        if module == "test_stopped":
            assert name.removeprefix("test_").partition("[")[0].replace("_", " ") in failure, name
            # A failing run stores nothing, so its replay shows a miss getting out of the framework.
            assert "has no recorded reply" in replayed[module, name], name
            assert not CAPTURE_ADVICE.search(replayed[module, name]), replayed[module, name]
        else:
            assert not failure, failure
            assert not replayed[module, name], replayed[module, name]
    assert files
    assert _cassettes(folder) == files


def recipe(stack):
    page = (ROOT / "docs" / "frameworks.md").read_text(encoding="utf-8")
    [code] = re.findall(rf"```python\n(# test_{stack}\.py\n.*?)```", page, re.DOTALL)
    return code


def _pytest(folder, stack, mode):
    """Why each test failed: empty for one that passed."""
    arguments = ["-q", "-p", "tests.frameworks.fixtures", f"--agenttrace-mode={mode}"]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments, "--tb=short", "--junitxml=out.xml"],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(ROOT), "STACK": stack},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert run.returncode == 1, run.stdout + run.stderr
    report = ElementTree.parse(folder / "out.xml")
    assert report.find(".//error") is None, run.stdout
    return {
        (case.get("classname"), case.get("name")): case.findtext("failure", "")
        for case in report.iter("testcase")
        if case.find("skipped") is None
    }


def _cassettes(folder):
    return {path: path.read_bytes() for path in (folder / "cassettes").rglob("*.json")}
