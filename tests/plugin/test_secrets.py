"""A secret reaches no file and no terminal, however the test came by it."""

import pytest

SECRET = "hunter2-9fk2LLq0"
# In two parts, since a traceback shows the test's source.
HEAD = f"""
        import os, unittest.mock
        import openai, pytest

        SECRET = {SECRET[:8]!r} + {SECRET[8:]!r}
"""


def written(project, *args, **options):
    """All that a run shows or leaves behind, once it is known to be free of the secret."""
    result = project.run("--junitxml=junit.xml", "-rA", *args, **options)
    files = [path for path in project.path.rglob("*") if path.suffix in (".json", ".xml")]
    text = "\n".join([result.stdout.str(), *(path.read_text("utf-8") for path in files)])
    assert SECRET not in text
    return text


def test_one_that_is_in_the_environment_for_a_moment(project):
    project.write(
        test_a=HEAD
        + """
        def test_it(agent_tools):
            tools = {"connect": lambda: {"dsn": os.environ["DB_PASSWORD"]}}
            agent_tools.watch(tools)
            with unittest.mock.patch.dict(os.environ, DB_PASSWORD=SECRET):
                tools["connect"]()
        """
    )
    written(project)
    assert b"[redacted:" in project.stored()["test_a/test_it.trace.json"]


def test_a_key_from_a_configuration_file_under_replay(billing):
    billing.write(
        test_a=HEAD
        + """
        def ask(key):
            messages = [{"role": "user", "content": os.getenv("QUESTION", "Hello")}]
            openai.OpenAI(api_key=key).chat.completions.create(model="m", messages=messages)
            assert not os.getenv("BREAK")

        def test_it(agent_trace):
            ask(SECRET)
        """
    )
    billing.run().assert_outcomes(passed=1)
    for change in ("BREAK", "QUESTION"):
        assert "key = '[redacted:" in written(
            billing, "--agenttrace-mode=replay", env={change: "1"}
        )


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="needs pytest 9")
def test_one_in_an_xfails_reason_or_a_subtests_output(project):
    project.write(
        test_a=HEAD
        + """
        def test_xfail(agent_trace):
            pytest.xfail("refused " + SECRET)

        def test_subtest(agent_trace, subtests):
            with subtests.test():
                print("sent", SECRET)
                assert False
        """
    )
    text = written(project, env={"DB_PASSWORD": SECRET})
    assert "refused [redacted:" in text
    assert "sent [redacted:" in text
