from pytest_agenttrace.wire.routes import api_named
from tests.wire.reading import read_stream, read_whole

API = "anthropic"


def test_server_tools_are_calls_with_their_outcomes():
    failure = {"type": "web_search_tool_result_error", "error_code": "max_uses_exceeded"}
    content = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "x"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": failure},
        {"type": "mcp_tool_use", "id": "m", "name": "refund", "input": {}},
        {"type": "mcp_tool_result", "tool_use_id": "m", "is_error": False, "content": "done"},
        {"type": "text", "text": "Done."},
    ]
    reply = read_whole(API, {"content": content, "stop_reason": "end_turn"})
    assert [(c.name, c.run_by_provider) for c in reply.calls] == [
        ("web_search", True),
        ("refund", True),
    ]
    assert [(result.call_id, result.failed) for result in reply.results] == [
        ("s", True),
        ("m", False),
    ]
    assert reply.text == "Done."


def test_input_tokens_include_the_cache_and_take_a_streams_last_counts():
    usage = {"input_tokens": 5, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
    later = {"input_tokens": 10, "cache_read_input_tokens": None, "output_tokens": 4}
    reply = read_stream(
        API,
        {"type": "message_start", "message": {"content": [], "usage": usage}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": later},
        {"type": "message_stop"},
    )
    assert (reply.input_tokens, reply.cached_tokens, reply.output_tokens) == (100, 60, 4)


def test_results_carry_their_error_flag_and_come_before_the_users_words():
    content = [
        {"type": "tool_result", "tool_use_id": "a", "content": "down", "is_error": True},
        {"type": "tool_result", "tool_use_id": "b"},
        {"type": "text", "text": "Go on."},
    ]
    body = {"messages": [{"role": "user", "content": content}]}
    results, words = api_named(API).read_request("/v1/messages", body).messages
    assert [(r.content, r.failed) for r in results.results] == [("down", True), ("", False)]
    assert (words.role, words.text) == ("user", "Go on.")
