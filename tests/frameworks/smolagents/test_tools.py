from smolagents import tool

from tests.frameworks.billing import Billing
from tests.recording.runs import tool_records


def test_arguments_that_code_passes_by_position_get_their_names(recorder):
    search = tool(Billing(RuntimeError).tools[0])
    recorder.tools.watch([search])
    recorder.tools.stub("search_invoices", "stubbed")

    assert search("2026-03", limit=1) == "stubbed"
    assert tool_records(recorder)[0].received_args == {"month": "2026-03", "limit": 1}
    recorder.close()
    assert search("2026-03", 1) == {"ids": [42]}
