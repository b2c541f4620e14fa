"""Runs each page's examples as a user would: as the files of a project."""

import re
from collections import defaultdict
from dataclasses import fields
from pathlib import Path

import pytest

import pytest_agenttrace
from pytest_agenttrace.cli.main import COMMANDS
from pytest_agenttrace.plugin import hookspecs
from pytest_agenttrace.plugin.marker import Marker
from pytest_agenttrace.settings import Settings
from tests.support.model_server import ask, say
from tests.support.pages import PAGES, REPOSITORY, code_blocks

# Its recipes need each framework's own environment, where tests/frameworks runs them.
RUN_ELSEWHERE = {"frameworks.md"}


def files_of(page):
    files = defaultdict(str)
    for language, code in code_blocks(page):
        named = re.match(r"# ([\w./-]+\.\w+)\n", code)
        if named or language == "python":
            files[named[1] if named else "test_page.py"] += f"{code}\n"
    return files


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if files_of(page) and page.name not in RUN_ELSEWHERE],
    ids=lambda page: page.name,
)
def test_the_examples_record_and_replay(billing, page):
    billing.write(files_of(page))
    for args in (["--agenttrace-update"], ["--agenttrace-mode=replay"]):
        result = billing.run(*args)
        assert result.ret == pytest.ExitCode.OK
        assert result.parseoutcomes()["passed"] > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = Path(REPOSITORY, "README.md").read_text(encoding="utf-8")
    assert [p.name for p in PAGES if p.parent.name == "docs" and p.name not in readme] == []


def test_the_readmes_failure_is_what_pytest_prints(billing, model):
    readme = Path(REPOSITORY, "README.md")
    billing.write(files_of(readme))
    billing.run().assert_outcomes(passed=1)
    billing.write({"prompt.md": "You are a billing assistant.\nLook up whatever you need."})
    model.script(*[ask("list_customers")] * 14, say("3 invoices fell due in March."))

    printed = billing.run().outlines

    [shown] = [code for language, code in code_blocks(readme) if language == "text"]
    assert [line for line in shown.splitlines() if line not in printed] == []


def test_the_reference_has_every_public_name(project):
    options = re.findall(r"--(?:agenttrace|optimize)-[a-z-]*\w", project.run("--help").stdout.str())
    names = {
        *pytest_agenttrace.__all__,
        *options,
        *COMMANDS,
        *(name for name in vars(hookspecs) if name.startswith("pytest_")),
        *(f"agenttrace_{setting.name}" for setting in fields(Settings)),
        *(keyword.name for keyword in fields(Marker)),
    }
    reference = Path(REPOSITORY, "docs", "reference.md").read_text(encoding="utf-8")
    assert options
    assert names - set(re.findall(r"`([\w-]+)[`(]", reference)) == set()
