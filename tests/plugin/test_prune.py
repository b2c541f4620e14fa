import pytest

HEADER = "import os, pytest\nfrom my_agent import run_agent\n"
PRUNE = "--agenttrace-prune"


def asking(*names):
    return HEADER + "".join(
        f"def test_{name}(agent_trace):\n    run_agent('Hello {name}')\n"
        f"    if os.environ.get('SKIP') == '{name}': pytest.skip()\n"
        f"    assert os.environ.get('FAIL') != '{name}'\n"
        for name in names
    )


def recorded_tests(project):
    return [name.removesuffix(".json") for name in project.stored() if ".trace." not in name]


@pytest.fixture
def outdated(billing):
    billing.write(
        test_a=asking("one", "two", "three", "old"), test_b=asking("b"), test_c=asking("c")
    )
    billing.run().assert_outcomes(passed=6)
    billing.write(test_a=asking("one", "two", "three"))
    (billing.path / "test_c.py").unlink()
    return billing


@pytest.mark.parametrize("workers", ["0", "2"])
def test_only_the_files_of_tests_that_are_gone_are_deleted(outdated, workers):
    outdated.write(
        {"cassettes/test_a/notes.json": '{"mine": true}'},
        test_b="import pytest; pytest.importorskip('not_installed')",
    )
    result = outdated.run(
        PRUNE, "-n", workers, "-k", "not three", env={"SKIP": "one", "FAIL": "two"}
    )
    result.stdout.fnmatch_lines(["Pruned 4 files", "  cassettes/test_a/test_old.json"])
    assert recorded_tests(outdated) == [
        "test_a/notes",
        "test_a/test_one",
        "test_a/test_three",
        "test_a/test_two",
        "test_b/test_b",
    ]


@pytest.mark.parametrize(
    ("files", "args", "why"),
    [
        ({"test_d": "import missing"}, ["--continue-on-collection-errors"], "*not be collected*"),
        ({"test_d": "import missing"}, ["-n", "1"], "*not be collected*"),
        ({}, ["test_a.py::test_one"], "only some files*"),
        ({}, ["--lf"], "--last-failed hides*"),
        ({"test_0": "def test_fails(): assert 0"}, ["-x"], "*cut short*"),
    ],
)
def test_nothing_is_deleted_after_an_incomplete_collection(outdated, files, args, why):
    before = outdated.stored()
    outdated.write(**files)
    outdated.run(PRUNE, *args).stdout.fnmatch_lines([f"Pruned nothing: {why}"])
    assert outdated.stored() == before


def test_a_moved_test_that_did_not_run_keeps_its_old_files(outdated):
    outdated.write(test_d=asking("c"))
    outdated.run(PRUNE, "--collect-only")
    assert "test_c/test_c" in recorded_tests(outdated)
    assert "test_a/test_old" not in recorded_tests(outdated)


def test_a_renamed_test_that_did_not_run_keeps_its_recording(outdated, model):
    outdated.write(test_a=asking("one", "two", "three", "old").replace("test_old", "test_new"))
    outdated.run(PRUNE, "-k", "not new").stdout.fnmatch_lines(["Pruned 2 files", "*test_c.json"])
    outdated.run(PRUNE).stdout.fnmatch_lines(["Pruned 2 files", "*test_old.json"])
    assert len(model.requests) == 6


def test_an_imported_cassette_waits_for_its_test(outdated):
    outdated.write(
        {"cassettes/imported/old/c.json": outdated.stored()["test_c/test_c.json"].decode()}
    )
    outdated.run(PRUNE, "--collect-only").stdout.fnmatch_lines(["Pruned 4 files"])
    assert "imported/old/c" in recorded_tests(outdated)
