from strands import tool

from tests.recording.runs import tool_records


def test_a_result_with_the_error_status_is_a_failure(recorder):
    @tool(name="get_invoice")
    def look_up(id: int):
        """Look up an invoice."""
        return {"status": "error", "content": [{"text": "No such invoice."}]}

    recorder.tools.watch([look_up])
    look_up(id=99)

    [call] = tool_records(recorder)
    assert call.name == "get_invoice"
    assert "No such invoice." in call.error
