import base64
import codecs
import json
import re

import pytest

from pytest_agenttrace.dialects.otlp import read_records
from pytest_agenttrace.errors import FileError, MissingEvidence
from pytest_agenttrace.trace.build import build_trace, split_runs
from pytest_agenttrace.trace.form import to_json
from tests.dialects.recorded import FILES

RUN = FILES["pydantic-ai.native.main"]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "spans.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_records(path)

    return read


def export(*spans):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


def span(number, parent=None, **attributes):
    return {
        "traceId": "ab" * 16,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent or 0:016x}",
        "startTimeUnixNano": number,
        "endTimeUnixNano": 10**6 - number,
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }


def tool(number, parent=None, **attributes):
    return span(number, parent, **{"gen_ai.tool.name": f"tool{number}", **attributes})


def as_protobuf_prints_it(fields):
    for key in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
        fields[key] = base64.b64encode(bytes.fromhex(fields[key])).decode()
    if fields.get("code") == 2:
        fields["code"] = "STATUS_CODE_ERROR"
    return {re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", k): v for k, v in fields.items()}


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda run: (
            codecs.BOM_UTF8 + json.dumps(json.loads(run), indent=2).replace("\n", "\r\n").encode()
        ),
        lambda run: f'\r\n{{"resourceMetrics": []}}\r\n\r\n{json.dumps(json.loads(run))}\r\n',
        lambda run: b"[" + run + b"]",
        lambda run: json.dumps(json.loads(run, object_hook=as_protobuf_prints_it)),
    ],
    ids=["windows", "lines among other signals", "array", "protobuf"],
)
def test_other_spellings_of_a_file_give_the_same_trace(read, rewrite):
    assert to_json(build_trace(read(rewrite(RUN)))) == to_json(build_trace(read(RUN)))


def test_a_file_of_many_runs_is_split_into_them(read):
    # The scripted model gave all these runs the same ids. Spans with no content have none to join.
    names = [name for name in FILES if not re.match(r"openai\..*nocontent", name)]
    lines = "\n".join(json.dumps(json.loads(FILES[name])) for name in names)

    assert sorted(map(len, split_runs(read(lines)))) == sorted(
        len(split_runs(read(FILES[name]))[0]) for name in names
    )


def test_a_span_whose_parent_is_absent_is_a_root(read):
    assert build_trace(read(export(tool(1, parent=9)))).tool_names == ["tool1"]


def test_text_cut_in_the_middle_of_an_emoji_is_read(read):
    records = read(export(tool(1, **{"gen_ai.tool.call.result": "\U0001f600\ud83d"})))

    assert build_trace(records).calls[0].result == "\U0001f600\ufffd"


def test_messages_in_log_records_join_their_span(read):
    chat = span(1, **{"gen_ai.operation.name": "chat"})
    message = {"kvlistValue": {"values": [{"key": "content", "value": {"stringValue": "Done."}}]}}
    log = {
        "traceId": chat["traceId"],
        "spanId": chat["spanId"],
        "eventName": "gen_ai.choice",
        "body": {"kvlistValue": {"values": [{"key": "message", "value": message}]}},
    }
    logs = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [log]}]}]})

    assert build_trace(read(f"{export(chat)}\n{logs}")).output == "Done."


BROKEN = {
    "is empty": " \n",
    "holds no spans": '{"name": "chat", "context": {}}',
    "ConsoleSpanExporter": '{\n    "name": "chat"\n}\n' * 2,
    "line 1 is not UTF-8 JSON": "spans",
    "line 3 is not UTF-8 JSON": '{\n"resourceSpans": [\n}',
    "is not UTF-8 JSON": export(span(1)).encode("utf-16"),
    "line 2 is not OTLP JSON: .*truncated": f"{export(span(1))}\n{export(span(2))[:-9]}",
    "is not OTLP JSON: Expected `array": '{"resourceSpans": {}}',
    "has no spanId": export({"name": "chat"}),
    "startTimeUnixNano is not a whole number": export(span(1) | {"startTimeUnixNano": "noon"}),
    "attributes are an object": export(span(1) | {"attributes": {"a": 1}}),
    "a field has the wrong type": export(span(1) | {"status": "ok"}),
    "nested too deeply": "[" * 100_000 + "]" * 100_000,
    "parent cycle": export(span(1, parent=2), span(2, parent=1)),
    "span 0000000000000001 is inside itself": export(span(1, parent=1)),
    "limit of 1,000": export(*(span(n + 1, parent=n) for n in range(1001))),
    "limit of 100": export(*(tool(n + 1, parent=n) for n in range(102))),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_bad_file_is_named_with_the_cause(read, cause):
    with pytest.raises(FileError, match=rf"spans\.json.*{cause}"):
        read(BROKEN[cause])


def test_the_deepest_file_allowed_can_be_drawn_narrowed_and_stored(read):
    spans = []
    for level in range(1, 101):
        agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": f"agent{level}"}
        spans += [span(level * 2, level * 2 - 2, **agent), tool(level * 2 + 1, level * 2)]
    trace = build_trace(read(export(*spans)))

    assert trace.agent("agent100").tool_names == ["tool201"]
    assert "agent1" in str(trace)
    assert to_json(trace)


def test_keyword_arguments_are_taken_out_of_their_wrapper(read):
    attributes = {"openinference.span.kind": "TOOL", "input.value": '{"kwargs": {"amount": 5}}'}

    assert build_trace(read(export(span(1, **attributes)))).calls[0].args == {"amount": 5}


def test_a_queued_response_has_not_answered(read):
    reply = {"object": "response", "status": "queued", "output": [{"type": "reasoning"}]}
    attributes = {"openinference.span.kind": "LLM", "output.value": json.dumps(reply)}

    with pytest.raises(MissingEvidence, match="background"):
        _ = build_trace(read(export(span(1, **attributes)))).calls


@pytest.mark.parametrize(
    ("start", "size", "limit"), [("{\n", 2**29, "512 MB"), (f"{export(span(1))}\n", 2**31, "2 GB")]
)
def test_a_file_past_its_limit_is_refused_unread(tmp_path, start, size, limit):
    path = tmp_path / "spans.json"
    with path.open("w") as file:
        file.write(start)
        file.truncate(size + 1)

    with pytest.raises(FileError, match=f"spans.json is larger than the limit of {limit}"):
        read_records(path)
