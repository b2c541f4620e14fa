import pytest

MARCH_TEST = """
    import pytest
    from my_agent import run_agent

    {marker}
    def test_march(agent_trace):
        run_agent("Which invoices fell due in March?")
        agent_trace.assert_calls("search_invoices")
"""


@pytest.fixture
def march(billing):
    billing.write(test_a=MARCH_TEST.format(marker=""))
    return billing


def test_the_first_run_records_and_the_next_replays_without_changing_a_byte(march, model):
    first = march.run()
    first.assert_outcomes(passed=1)
    first.stdout.fnmatch_lines(["Model calls: 0 replayed, 2 sent (auto mode)"])
    recorded = march.stored()
    assert list(recorded) == ["test_a/test_march.json", "test_a/test_march.trace.json"]

    second = march.run("-n", "2")
    second.assert_outcomes(passed=1)
    second.stdout.fnmatch_lines(["Model calls: 2 replayed, 0 sent (auto mode)"])
    assert len(model.requests) == 2
    assert march.stored() == recorded


def test_record_sends_again_and_the_same_behaviour_changes_no_byte(march, model):
    march.run()
    recorded = march.stored()
    march.run("--agenttrace-mode=record").assert_outcomes(passed=1)
    assert len(model.requests) == 4
    assert march.stored() == recorded


def test_live_sends_and_stores_nothing(march, model):
    march.run("--agenttrace-mode=live").assert_outcomes(passed=1)
    assert len(model.requests) == 2
    assert march.stored() == {}


@pytest.mark.parametrize(
    "env",
    [
        {"CI": "true"},
        {"__TOX_ENVIRONMENT_VARIABLE_ORIGINAL_CI": "1"},
        {"AGENTTRACE_MODE": "Replay"},
    ],
)
def test_replay_fails_a_new_request_without_sending_it(march, model, env):
    result = march.run(env=env)
    result.assert_outcomes(failed=1)
    assert model.requests == []


@pytest.mark.parametrize(
    ("args", "env", "marked", "setting", "wins"),
    [
        (["--agenttrace-mode=live"], {"AGENTTRACE_MODE": "record", "CI": "1"}, "auto", "", "live"),
        ([], {"AGENTTRACE_MODE": "record", "CI": "1"}, "auto", "live", "record"),
        ([], {"CI": "1"}, "record", "live", "replay"),
        ([], {"CI": "false"}, "record", "live", "record"),
        ([], {}, None, "live", "live"),
    ],
)
def test_the_mode_is_the_option_then_the_variable_then_ci_the_marker_and_the_setting(
    march, args, env, marked, setting, wins
):
    march.write(test_a=MARCH_TEST.format(marker=f"@pytest.mark.agenttrace(mode={marked!r})"))
    march.configure(mode=setting)
    march.run(*args, env=env).stdout.fnmatch_lines([f"Model calls: * ({wins} mode)"])


def test_a_live_test_is_skipped_visibly_under_replay(march):
    march.write(test_a=MARCH_TEST.format(marker="@pytest.mark.agenttrace(mode='live')"))
    result = march.run("-rs", env={"CI": "true"})
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*test_a.py*marked live*replay"])


def test_replay_needs_no_key_even_for_a_client_made_at_import(march):
    march.write(
        conftest="import openai; CLIENT = openai.OpenAI()",
        test_b="""
            import openai
            CLIENT = openai.OpenAI()

            def test_hello(agent_trace):
                CLIENT.chat.completions.create(
                    model="m", messages=[{"role": "user", "content": "Hello"}]
                )
                agent_trace.assert_calls()
        """,
        test_other="""
            import os
            AT_IMPORT = os.environ.get("OPENAI_API_KEY")

            def test_sees_no_key():
                assert AT_IMPORT is None and "OPENAI_API_KEY" not in os.environ
        """,
    )
    march.run("test_a.py", "test_b.py").assert_outcomes(passed=2)
    march.run(env={"CI": "true", "OPENAI_API_KEY": None}).assert_outcomes(passed=3)


@pytest.mark.parametrize("at_import", ["", "import openai; openai.OpenAI()"])
def test_a_clone_with_no_key_is_told_how_to_replay(march, at_import):
    march.run().assert_outcomes(passed=1)
    file = march.path / "test_a.py"
    file.write_text(f"{at_import}\n{file.read_text()}")
    result = march.run(env={"OPENAI_API_KEY": None})
    assert result.ret != 0
    result.stdout.fnmatch_lines(["OPENAI_API_KEY is not set.*pytest --agenttrace-mode=replay"])


def test_tests_that_name_one_cassette_share_it(billing, model):
    billing.write(
        test_a="""
            import pytest
            from my_agent import run_agent

            @pytest.mark.agenttrace(cassette="shared")
            @pytest.mark.parametrize("question", ["March?", "Refund it"])
            def test_asks(question):
                run_agent(question)
        """
    )
    billing.run().assert_outcomes(passed=2)
    assert [name for name in billing.stored() if ".trace." not in name] == ["shared.json"]
    billing.run("--agenttrace-mode=replay").assert_outcomes(passed=2)


def test_the_limit_on_live_calls_holds_across_workers(billing, model):
    billing.configure(max_live_calls=5)
    billing.write(
        test_a="""
            import pytest
            from my_agent import run_agent

            @pytest.mark.parametrize("n", range(8))
            def test_asks(agent_trace, n):
                run_agent(f"Hello {n}")
        """
    )
    billing.run("-n", "2").assert_outcomes(passed=5, failed=3)
    assert len(model.requests) == 5


def test_a_model_request_in_an_odd_encoding_is_not_sent_under_replay(project, model):
    project.write(
        test_a="""
            import os
            import httpx, pytest

            @pytest.mark.parametrize("encoding", ["utf-8-sig", "latin1"])
            def test_it(agent_trace, encoding):
                body = '{"model": "m", "messages": [{"role": "user", "content": "Olé"}]}'
                url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
                httpx.post(url, content=body.encode(encoding))
        """
    )
    result = project.run("--agenttrace-mode=replay")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(["E *RequestMiss*", "E *cannot be read as JSON in UTF-8*"])
    assert model.requests == []
