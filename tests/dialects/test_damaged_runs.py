"""Recorded runs after what befalls them on the way to a file. A fact is right or it is missing."""

import json
from contextlib import suppress

import pytest

from pytest_agenttrace import MissingEvidence, load_trace, load_traces
from tests.dialects.recorded import FILES

STACKS = [
    "google-adk.native",
    "langchain.openinference",
    "langchain.traceloop",
    "openai-agents.official",
    "pydantic-ai.native",
    "strands.native",
    "vercel-ai.native",
]
NAMES = ["calculate", "get_date", "lookup_invoice", "search_docs"]


@pytest.fixture
def saved(tmp_path):
    def saved(name, change=lambda fields: fields):
        path = tmp_path / "spans.json"
        path.write_text(json.dumps(json.loads(FILES[f"{name}.main"], object_hook=change)))
        return path

    return saved


def losing_round(number):
    """Model call n of these runs has 100n input tokens."""

    def is_it(span):
        return any(
            pair["key"].endswith(("usage.input_tokens", "token_count.prompt"))
            and int(pair["value"]["intValue"]) == 100 * number
            for pair in span.get("attributes", ())
        )

    def change(fields):
        if "spans" in fields:
            fields["spans"] = [span for span in fields["spans"] if not is_it(span)]
        return fields

    return change


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("name", STACKS)
def test_a_lost_model_span_is_no_saving_in_tokens(saved, name, number):
    trace = load_trace(saved(name, losing_round(number)))

    assert sorted(trace.tool_names) == NAMES
    with pytest.raises(MissingEvidence, match="spans are missing"):
        _ = trace.usage


@pytest.mark.parametrize("name", ["openai.official", "openai.openinference"])
def test_the_calls_of_a_lost_model_span_were_not_left_unmade(saved, name):
    (trace,) = load_traces(saved(name, losing_round(2)))

    with pytest.raises(MissingEvidence, match="answers a call to calculate"):
        trace.assert_not_called("calculate")


@pytest.mark.parametrize("name", [*STACKS, "openai.openinference"])
def test_values_cut_at_the_length_limit_are_not_taken_for_whole(saved, name):
    def cut(fields):
        return {"stringValue": fields["stringValue"][:64]} if "stringValue" in fields else fields

    whole = load_trace(saved(name))
    trace = load_trace(saved(name, cut))

    with pytest.raises(MissingEvidence, match="OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"):
        _ = trace.calls_to("search_docs")[0].result
    for fact in ("input", "output", "tools_offered"):
        with suppress(MissingEvidence):
            assert getattr(trace, fact) == getattr(whole, fact)
