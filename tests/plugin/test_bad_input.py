import pytest

PLAIN = "def test_plain(): pass"


@pytest.mark.parametrize(
    ("args", "env", "message"),
    [
        (["--agenttrace-mode=replya"], {}, "*--agenttrace-mode*'replya'*Did you mean 'replay'?"),
        (["--agenttrace-key=fuzzy"], {}, "*--agenttrace-key*not one of structural, exact*"),
        ([], {"AGENTTRACE_MODE": "once"}, "*AGENTTRACE_MODE: 'once' is not one of*"),
    ],
)
def test_a_wrong_option_is_named(project, args, env, message):
    project.write(test_a=PLAIN)
    result = project.run(*args, env=env)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"redcat": "x"}, "*unknown setting agenttrace_redcat*Did you mean 'agenttrace_redact'?"),
        ({"redact": "(open"}, "*agenttrace_redact: '(open' is not a regular expression*"),
        ({"max_live_calls": "many"}, "*agenttrace_max_live_calls*'many'*"),
        ({"max_model_calls": "-1"}, "*agenttrace_max_model_calls*'-1'*"),
        ({"mode": "recrod"}, "*agenttrace_mode*Did you mean 'record'?"),
        ({"model_urls": "*/llm nonesuch"}, "*agenttrace_model_urls*nonesuch*"),
    ],
)
def test_a_wrong_setting_is_named(project, settings, message):
    project.write(test_a=PLAIN)
    project.configure(**settings)
    result = project.run()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


@pytest.mark.parametrize("table", ["tool.agenttrace", "tool.pytest-agenttrace"])
def test_settings_in_a_table_that_nothing_reads_are_refused(project, table):
    project.write({"pyproject.toml": f"[{table}]\nredact = ['ACCT']"}, test_a=PLAIN)
    result = project.run()
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert f"nothing reads [{table}]" in result.stderr.str()


SETTINGS_TEST = """
    from pytest_agenttrace.plugin.suite import SUITE

    def test_read(pytestconfig):
        settings = pytestconfig.stash[SUITE].settings
        assert (settings.mode, settings.max_live_calls) == ("live", 20)
        assert settings.side_effect_tools == ("refund", "email")
"""
TOML = """
    agenttrace_mode = "live"
    agenttrace_max_live_calls = 20
    agenttrace_side_effect_tools = ["refund", "email"]
"""
INI = (
    "[pytest]\nagenttrace_mode = LIVE\nagenttrace_max_live_calls = 20\nagenttrace_side_effect_tools"
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", f"{INI} = refund, email"),
        ("pytest.ini", f'{INI} = ["refund", "email"]  # never search'),
        ("pytest.ini", f"{INI} =\n  refund\n\n  email\n".replace("\n", "\r\n")),
        ("pyproject.toml", f"[tool.pytest.ini_options]{TOML}"),
        pytest.param(
            "pyproject.toml",
            f"[tool.pytest]{TOML}",
            marks=pytest.mark.skipif(pytest.version_tuple < (9,), reason="native TOML came in 9"),
        ),
    ],
)
def test_settings_read_the_same_however_they_are_typed(project, name, text):
    (project.path / "pytest.ini").unlink()
    project.write({name: text}, test_a=SETTINGS_TEST)
    project.run().assert_outcomes(passed=1)


def test_a_wrong_marker_is_named_even_under_xfail(project):
    project.write(
        test_a="""
            import pytest
            pytestmark = pytest.mark.xfail

            @pytest.mark.agenttrace(max_model_call=3)
            def test_keyword(): pass

            @pytest.mark.agenttrace("live")
            def test_positional(): pass

            @pytest.mark.agenttrace(max_model_calls=True)
            def test_value(): pass
        """
    )
    result = project.run()
    result.assert_outcomes(errors=3)
    result.stdout.fnmatch_lines(
        [
            "E*no keyword 'max_model_call'. Did you mean 'max_model_calls'?*",
            "E*keywords only, not 'live'*",
            "E*max_model_calls: expected a whole number*True*",
        ]
    )
