"""Playing the year takes minutes. This checks that each deploy still applies."""

import shutil

from benchmarks.year.__main__ import PROJECT, YEAR


def test_each_deploy_applies_to_the_weeks_before_it_and_compiles(tmp_path):
    main = shutil.copytree(PROJECT, tmp_path / "main")
    for number, deploy in enumerate(YEAR):
        project = shutil.copytree(main, tmp_path / str(number)) if deploy.culprit else main
        for edit in deploy.edits:
            edit(project)
        for file in project.rglob("*.py"):
            compile(file.read_text(encoding="utf-8"), file, "exec")

    assert sum(deploy.culprit is not None for deploy in YEAR) == 23
    assert len({deploy.title for deploy in YEAR}) == 52
