"""`--optimize-prompt` as a user runs it."""

import json
import shutil
from pathlib import Path

import pytest

from pytest_agenttrace.optimize.result import read_result
from tests.optimize.shop import GOOD_RULES, PROMPT, TESTS, obey, proposing
from tests.support.model_server import http_error, say

OPTIMIZE = ("--optimize-prompt", "prompt.md", "--optimize-output", "out/best.md")
NO_PAUSES = "import pytest_agenttrace.optimize.arena as arena; arena.PAUSES = (0, 0)"


def found(project, name="out/best.result.json"):
    return read_result(project.path / name)


def text(project, name):
    return (project.path / name).read_text(encoding="utf-8")


def each_request_was_new(model):
    return len({json.dumps(body) for body in model.requests}) == len(model.requests)


def test_finds_a_prompt_that_holds_on_unseen_tests_then_replays_loads_and_applies(shop, model):
    run = shop.run(*OPTIMIZE)

    assert run.ret == 0
    run.stdout.fnmatch_lines(
        [
            "Optimizing prompt.md. Tests: 4 train, 2 validation, 4 test.",
            "Budget: 500 live model calls*",
            "*round 1, best 1.00, */500 calls",
            '+- If the request contains "parcel", call track.',
            "test_shop.py::test_shop?test-0?, against the original",
            "*+*track()*",
            "Fixed:",
            "test * 0/4 * 4/4",
            "Held-out tests passed: 0% → 100% (gain +31% to +100%, 95% interval).",
            f"Model calls: {len(model.requests)} used, {len(model.requests)} sent (auto mode)",
            "To use the winner: agenttrace apply out/best.result.json",
        ]
    )
    assert each_request_was_new(model)
    assert text(shop, "prompt.md") == PROMPT
    assert not (shop.path / "cassettes").exists()
    assert not (shop.path / ".agenttrace" / "runs").exists()
    best = text(shop, "out/best.md")
    assert "<tool_call>" in best
    assert not any(word in best for word in ("7700", "mug", "desk", "Do not answer yet"))
    assert text(shop, "out/best.result.html").count("<svg") == 2

    files = {path: path.read_bytes() for path in (shop.path / "out").iterdir()}
    shutil.rmtree(shop.path / ".agenttrace")
    model.requests.clear()
    assert shop.run(*OPTIMIZE, env={"CI": "1"}).ret == 0
    assert files == {path: path.read_bytes() for path in (shop.path / "out").iterdir()}

    shop.run("--optimize-load", "out/best.result.json").assert_outcomes(passed=10)
    assert model.requests == []
    assert not (shop.path / "cassettes").exists()

    assert shop.command("apply", "out/best.md").ret == 0
    assert text(shop, "prompt.md") == best


def test_workers_find_the_same_result_within_one_budget(shop, model):
    shop.write(
        test_shop=TESTS
        + "\n        open(__import__('os').environ.get('PYTEST_XDIST_WORKER', 'main'), 'w').close()"
    )
    stopped = shop.run(*OPTIMIZE, "-n2", "--optimize-budget=5")
    assert stopped.ret == pytest.ExitCode.TESTS_FAILED
    assert len(model.requests) == 5

    assert shop.run(*OPTIMIZE, "-n2").ret == 0
    assert each_request_was_new(model)
    assert [(shop.path / name).exists() for name in ("gw0", "gw1", "main")] == [True, True, False]
    in_parallel = found(shop)
    shop.run(*OPTIMIZE)
    assert found(shop) == in_parallel


def test_a_search_that_its_budget_ended_scores_its_winner_and_replays(shop, model):
    shop.write(conftest=proposing('On "parcel", call track.', *(f"{GOOD_RULES}{n}" for n in "ab")))
    shop.run(*OPTIMIZE, "--optimize-budget=32")

    result = found(shop)
    assert "the budget has none to spare" in result.stopped
    assert result.winner == 1
    assert result.held_out.passed.after == 0.5
    assert len(model.requests) <= 32
    assert shop.run(*OPTIMIZE, "--agenttrace-mode=replay").ret == 0
    assert found(shop) == result

    shop.run(*OPTIMIZE, "--optimize-budget=48", "--optimize-resume")
    assert found(shop).held_out.passed.after == 1
    assert each_request_was_new(model)


def test_ctrl_c_keeps_the_best_so_far_and_resume_pays_for_nothing_twice(shop, model):
    shop.write(
        conftest=f"""
        def pytest_agenttrace_propose(prompts, failures):
            if failures:
                return {{"prompt.md": {GOOD_RULES!r}}}
            if __import__("os").environ.get("STOP"):
                raise KeyboardInterrupt
        """
    )
    run = shop.run(*OPTIMIZE, env={"STOP": "1"})

    assert run.ret == pytest.ExitCode.INTERRUPTED
    run.stdout.fnmatch_lines(["*not scored on the held-out tests*", "*--optimize-resume*"])
    assert text(shop, "out/best.md") == GOOD_RULES

    assert shop.run(*OPTIMIZE, "--optimize-resume", "--optimize-budget=12").ret == 0
    assert found(shop).held_out.passed.after == 1
    assert each_request_was_new(model)


def test_an_outage_is_tried_again_and_is_never_a_score(shop, model):
    shop.write(conftest=NO_PAUSES)
    model.script(http_error(429), http_error(503))
    model.respond = lambda body: http_error(503) if "desk" in str(body) else obey(body)

    run = shop.run(*OPTIMIZE)

    assert run.ret == pytest.ExitCode.TESTS_FAILED
    result = found(shop)
    assert "got no reply" in result.stopped
    assert (result.best.validation, result.held_out) == (1, None)
    assert not any("[test-0]" in test for test in result.original.scores)


def test_replay_with_no_recording_fails_and_sends_nothing(shop, model):
    run = shop.run(*OPTIMIZE, env={"CI": "true"})

    assert run.ret == pytest.ExitCode.TESTS_FAILED
    assert "--agenttrace-mode=auto" in run.stdout.str()
    assert model.requests == []
    assert not (shop.path / "out").exists()


def test_a_tool_description_and_a_template_are_optimized_together(shop, model):
    shop.write(
        {"prompt.md": "You help {name}. Reply as {{json}}."},
        test_shop=TESTS.replace(
            "(question)", "(question, open('prompt.md').read().format(name='Al'))"
        ),
    )
    shop.run("--optimize-prompt=prompt.md", "--optimize-prompt=tool:refund", "--optimize-output=o")

    assert found(shop, "o/result.json").held_out.passed.after == 1
    description = 'Pay money back. Always use it if the request contains "broke".'
    assert text(shop, "o/tool.refund.txt") == description
    sent = model.requests[-1]
    assert sent["messages"][0]["content"] == text(shop, "o/prompt.md").format(name="Al").strip()
    assert sent["tools"][1]["function"] == {
        "name": "refund",
        "description": description,
        "parameters": {},
    }


def test_agent_prompt_serves_the_candidate_even_to_a_shared_capture(shop, model):
    shop.write(
        conftest=proposing(PROMPT + GOOD_RULES),
        test_shop="""
        import pytest
        from agent import run_agent
        from cases import CASES
        from pytest_agenttrace import capture

        PAIRS = [pytest.param(case.values, id=case.id, marks=case.marks) for case in CASES]

        @pytest.fixture(scope="module", params=PAIRS)
        def run(request, agent_prompt):
            with capture("shop") as trace:
                run_agent(request.param[0], "Note: " + agent_prompt("prompt.md"))
            return trace, request.param[1]

        def test_shop(run):
            run[0].assert_calls(run[1])
        """,
    )
    shop.run(*OPTIMIZE)

    assert found(shop).held_out.passed.after == 1
    prompts = {body["messages"][0]["content"] for body in model.requests}
    assert prompts == {f"Note: {PROMPT}", f"Note: {PROMPT}{GOOD_RULES}"}
    shop.run("--optimize-load=out/best.result.json").assert_outcomes(passed=10)
    assert not (shop.path / "cassettes").exists()


def test_the_hooks_get_training_failures_and_set_the_score(shop):
    shop.write(
        test_shop=TESTS.replace("(question)", "(question, temperature=0.7)"),
        conftest=f"""
        import dataclasses
        from pytest_agenttrace import Failure

        def pytest_agenttrace_score(trace, report):
            return 0.25 * report.passed + 0.5 * len(trace.calls)

        def pytest_agenttrace_propose(prompts, failures):
            assert all(isinstance(f, Failure) and dataclasses.is_dataclass(f) for f in failures)
            with open("seen", "a") as seen:
                for each in failures:
                    print(each.test_id, each.trace.input, each.message[:14], file=seen)
            return {{"prompt.md": {GOOD_RULES!r}}} if prompts["prompt.md"] == {PROMPT!r} else None
        """,
    )
    run = shop.run(*OPTIMIZE)

    assert found(shop).held_out.score.after == 0.75
    seen = text(shop, "seen").splitlines()
    assert "test_shop.py::test_shop[train-1] The lamp broke. AssertionError" in seen
    assert all("[train-" in line for line in seen)
    run.stdout.fnmatch_lines(["The agent samples at temperature 0.7*"])


def test_a_model_rewrites_from_training_failures_and_sees_no_secret(shop, model):
    secret = "sk-0123456789abcdefghijklmnopqrstuvwxyz"

    def respond(body):
        if body["model"] != "writer":
            return obey(body)
        current = body["messages"][0]["content"].split("current>")[1].removesuffix("</")
        return say(f"<new>{current}{GOOD_RULES}</new>")

    model.respond = respond
    shop.write({"prompt.md": f"Sign with {secret}.\n"})
    options = ("--optimize-strategy=reflective", "--optimize-model=writer")
    env = {"AGENTTRACE_BASE_URL": f"{model.url}/v1", "SHOP_API_KEY": secret}
    run = shop.run(*OPTIMIZE, *options, env=env)

    assert text(shop, "out/best.md") == f"Sign with {secret}.\n{GOOD_RULES}"
    [question] = [str(body) for body in model.requests if body["model"] == "writer"]
    assert "broke" in question
    assert not any(word in question for word in ("mug", "desk", "vase", secret))
    kept = [*shop.path.glob("out/best.re*"), *shop.path.glob(".agenttrace/**/*.json")]
    assert secret not in run.stdout.str() + "".join(path.read_text("utf-8") for path in kept)
    assert found(shop).calls == len(model.requests)


def test_a_rewrite_recorded_on_a_laptop_replays_in_ci(shop, model):
    model.respond = lambda body: obey(body) if "tools" in body else say(f"<new>{GOOD_RULES}</new>")
    check = "assert [*agent_trace.tool_names, *[object()] * 20] == [tool, *[ANY] * 20]"
    shop.write(
        test_shop=TESTS.replace("agent_trace.assert_calls(tool)", check)
        + "\n    from unittest.mock import ANY"
    )
    options = (*OPTIMIZE, "--optimize-strategy=reflective", "--optimize-model=openai/writer")
    shop.run(*options)
    recorded = found(shop)

    assert shop.run_fresh(*options, env={"CI": "1"}).ret == 0
    assert found(shop) == recorded
    assert recorded.winner == 1


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="the subtests fixture came with pytest 9")
def test_a_failed_subtest_fails_a_rollout_and_a_skipped_one_does_not(shop):
    check = """with subtests.test():
            __import__("pytest").skip()
        with subtests.test():
            agent_trace.assert_calls(tool)"""
    tests = TESTS.replace("question, tool", "subtests, question, tool")
    shop.write(test_shop=tests.replace("agent_trace.assert_calls(tool)", check))

    assert shop.run(*OPTIMIZE).ret == 0
    passed = found(shop).held_out.passed
    assert (passed.before, passed.after) == (0, 1)


def test_a_judges_score_counts_and_its_calls_are_budgeted(shop, model):
    def respond(body):
        if body["model"] != "judge":
            return obey(body)
        return say(json.dumps({"reasoning": "Scripted.", "score": 4 if "7700" in str(body) else 2}))

    model.respond = respond
    tests = TESTS.replace("question, tool", "agent_judge, question, tool")
    shop.write(
        conftest=proposing(GOOD_RULES),
        test_shop=tests.replace(
            "agent_trace.assert_calls(tool)", "agent_judge.assert_score(agent_trace)"
        ),
    )
    shop.run(*OPTIMIZE, "--agenttrace-judge=judge", env={"AGENTTRACE_BASE_URL": f"{model.url}/v1"})

    result = found(shop)
    assert (result.held_out.score.before, result.held_out.score.after) == (0.0625, 0.875)
    assert result.calls == len(model.requests)
    assert shop.run(*OPTIMIZE, "--agenttrace-mode=replay").ret == 0
    assert found(shop) == result


def test_says_so_when_nothing_is_better_and_names_the_hopeless_tests(shop, model):
    model.respond = lambda body: say("Sorry.")
    run = shop.run(*OPTIMIZE, "--optimize-strategy=tournament")

    assert run.ret == 0
    run.stdout.fnmatch_lines(["No candidate did any better*", "*train-*", "Nothing better*"])
    assert text(shop, "out/best.md") == PROMPT
    assert "desk" not in str(model.requests)


@pytest.mark.parametrize(
    ("args", "message", "calls"),
    [
        (["--optimize-prompt=other.md"], '*reaches no model request*agent_prompt("other.md")*', 6),
        (["--optimize-prompt=tool:refnud"], "*They offer track, refund*'refund'?", 6),
        (["--optimize-prompt=gone.md"], "*gone.md cannot be read*", 0),
        ([*OPTIMIZE, "-k", "train"], "*Too few tests to split: 4 for train, 0 for validation*", 0),
        ([*OPTIMIZE[:3], "."], "*would overwrite*prompt.md*", 0),
        ([*OPTIMIZE, "--agenttrace-update"], "*cannot be used with --agenttrace-update*", 0),
        ([*OPTIMIZE, "--optimize-strategy=reflective"], "*needs --optimize-model*", 0),
        (["--optimize-budget=9"], "*--optimize-budget needs --optimize-prompt*", 0),
    ],
)
def test_a_mistake_is_named(shop, model, args, message, calls):
    shop.write({"other.md": "Nobody sends this."})
    run = shop.run(*args)

    assert run.ret == pytest.ExitCode.USAGE_ERROR
    run.stderr.fnmatch_lines([message])
    assert len(model.requests) == calls


def test_a_result_of_format_1_applies_and_keeps_the_files_line_ends(shop):
    shutil.copy(Path(__file__).with_name("format_1.json"), shop.path / "old.json")
    prompt = shop.path / "prompt.md"
    prompt.write_text("Edited since.")
    assert "has changed since" in shop.command("apply", "old.json").stderr.str()

    prompt.write_bytes(b"\xef\xbb\xbfYou help customers.\r\n")
    assert shop.command("apply", "old.json").ret == 0
    best = found(shop, "old.json").best.prompts["prompt.md"]
    assert prompt.read_bytes() == b"\xef\xbb\xbf" + best.replace("\n", "\r\n").encode()
