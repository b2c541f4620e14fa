import pytest

from pytest_agenttrace.wire.routes import api_named
from tests.wire.reading import calls_of, read_stream, read_whole

API = "openai-responses"
CALL = {"type": "function_call", "call_id": "c1", "name": "a", "arguments": "{}"}


def response(*output, status="completed", **fields):
    return {"id": "resp_1", "status": status, "output": list(output), **fields}


def test_the_providers_tools_are_calls_with_their_outcomes():
    search = {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "x"}}
    remote = {"type": "mcp_call", "id": "m", "name": "refund", "arguments": "{}", "error": "denied"}
    shell = {"type": "shell_call", "call_id": "s", "action": {"commands": ["ls"]}}
    reply = read_whole(API, response({"type": "reasoning"}, search, remote, shell))
    assert [(call.name, call.raw_args, call.run_by_provider) for call in reply.calls] == [
        ("web_search", '{"query": "x"}', True),
        ("refund", "{}", True),
        ("shell", '{"commands": ["ls"]}', False),
    ]
    assert [(result.call_id, result.failed) for result in reply.results] == [
        ("w", False),
        ("m", True),
    ]


def test_a_call_that_needs_approval_counts_once():
    asked = {"type": "mcp_approval_request", "id": "r", "name": "refund", "arguments": "{}"}
    made = {**asked, "type": "mcp_call", "id": "m", "approval_request_id": "r"}
    assert calls_of(read_whole(API, response(asked))) == [("refund", "{}")]
    assert calls_of(read_whole(API, response(made))) == []


def test_tools_are_offered_under_the_names_that_their_calls_have():
    tools = [
        {"type": "web_search_preview"},
        {"type": "computer_use_preview"},
        {"type": "namespace", "name": "crm", "tools": [{"type": "function", "name": "find"}]},
    ]
    body = {"input": "Hi", "tools": tools, "previous_response_id": "resp_1"}
    request = api_named(API).read_request("/responses", body)
    assert [tool.name for tool in request.tools] == ["web_search", "computer", "find"]
    assert (request.previous_response_id, request.messages[0].text) == ("resp_1", "Hi")


def test_a_last_event_with_no_output_loses_no_call():
    done = {"type": "response.output_item.done", "output_index": 0, "item": CALL}
    reply = read_stream(API, done, {"type": "response.completed", "response": response()})
    assert (calls_of(reply), reply.error) == ([("a", "{}")], None)


def test_running_out_of_tokens_is_a_whole_reply():
    cut = response(CALL, status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    reply = read_stream(API, {"type": "response.incomplete", "response": cut})
    assert (reply.finish_reason, reply.error) == ("max_output_tokens", None)


@pytest.mark.parametrize(
    "event",
    [
        {"type": "error", "code": "server_error", "message": "Down"},
        {
            "type": "response.failed",
            "response": response(status="failed", error={"message": "Down"}),
        },
    ],
)
def test_a_failed_response_is_an_error(event):
    assert read_stream(API, event).error == "Down"
