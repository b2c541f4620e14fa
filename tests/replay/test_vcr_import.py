import gzip
import json

import pytest
import requests
import vcr

from pytest_agenttrace.cli.main import main
from tests.replay.harness import body_of, chat, chat_url, run_agent, user
from tests.support.model_server import ask, http_error, raw, say


@pytest.fixture(autouse=True)
def in_project(tape, monkeypatch):
    (tape.root / "pytest.ini").write_text("[pytest]\n")
    (tape.root / "test_a.py").write_text("def test_it(): ...")
    monkeypatch.chdir(tape.root)


@pytest.mark.parametrize("serializer", ["yaml", "json"])
def test_what_vcrpy_recorded_replays(tape, model, serializer, capsys):
    model.script(ask("get_invoice"), say("Paid."), say("A streamed reply"), raw("pong"))
    model.script(http_error(429))
    with vcr.use_cassette(f"old/billing.{serializer}", serializer=serializer):
        run_agent(), chat(stream=True)
        requests.get(f"{model.url}/ping"), requests.post(chat_url(), json=body_of(user("x")))
    assert main(["import-vcr", "old"]) == 0
    assert capsys.readouterr().out.endswith(
        "billing.json; left out 1 (not a model call); left out 1 (failed or cut off)\n"
    )
    with tape.run("replay"):
        assert (run_agent(), chat(stream=True)) == ("Paid.", "A streamed reply")


def test_a_pytest_recording_cassette_goes_to_its_test_under_the_projects_settings(
    tape, model, monkeypatch, capsys
):
    (tape.root / "pytest.ini").write_text("[pytest]\nagenttrace_redact =\n  ada@\\w+\n")
    whole = {"choices": [{"message": {"content": "Key k3y-0f-the-team"}, "finish_reason": "stop"}]}
    model.script(
        raw(gzip.compress(json.dumps(whole).encode()), headers={"content-encoding": "gzip"})
    )
    with vcr.use_cassette("cassettes/test_a/test_it.yaml"):
        headers = {"Authorization": "Bearer k3y-0f-the-team"}
        requests.post(chat_url(), json=body_of(user("ada@example")), headers=headers)
    assert main(["import-vcr", "."]) == 0
    assert tape.text.count("[redacted:") == 2
    assert main(["import-vcr", "."]) == 0
    assert "skipped, as" in capsys.readouterr().out


@pytest.mark.parametrize(
    "text",
    [
        "interactions: [",
        "interactions: [{request: {}}]",
        "interactions: 3",
        "interactions: !!python/object/apply:os.getcwd []",
        "name: something else",
        "interactions: &loop [*loop]",
        pytest.param("interactions: " + "[" * 5000, id="deep"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(tape, text, capsys):
    (tape.root / "bad.yaml").write_text(text)
    assert main(["import-vcr", "bad.yaml"]) == 2
    assert capsys.readouterr().err.startswith("agenttrace: bad.yaml ")
    assert not (tape.root / "cassettes").exists()


def test_a_small_file_whose_aliases_multiply_is_refused(tape, capsys):
    lines = ["a0: &a0 [text]", *(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]" for n in range(60))]
    lines.append("interactions: [{request: {body: {messages: *a60}}}]")
    (tape.root / "bad.yaml").write_text("\n".join(lines))
    assert main(["import-vcr", "bad.yaml"]) == 2
    assert "aliases expand past 512 MB" in capsys.readouterr().err


def test_a_json_cassette_is_never_overwritten_by_its_conversion(tape, model):
    model.script(say("hi"))
    with vcr.use_cassette("cassettes/test_a/test_it.json", serializer="json"):
        chat()
    assert main(["import-vcr", "--force", "cassettes"]) == 2
    assert "interactions" in tape.text
