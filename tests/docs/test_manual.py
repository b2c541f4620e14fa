"""Runs each page's examples as a user would: as the files of a project."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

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
