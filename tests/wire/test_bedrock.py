import pytest

from pytest_agenttrace.wire.routes import api_named
from pytest_agenttrace.wire.streams import (
    AWS_EVENT_STREAM,
    AwsEvent,
    join_aws_events,
    split_aws_events,
)
from tests.support.apis.bedrock import event

API = api_named("bedrock-converse")
TEXT = event("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": "Hi"}})


def test_an_exception_in_a_stream_is_an_error():
    failure = event("throttlingException", {"message": "Slow down"}, kind="exception")
    reply = API.read_reply(200, AWS_EVENT_STREAM, TEXT + failure)
    assert (reply.text, reply.error) == ("Hi", "throttlingException: Slow down")


def test_events_split_as_they_were_joined():
    events = [AwsEvent({":event-type": "é"}, b"\x00\xff"), AwsEvent({}, b"")]
    assert list(split_aws_events(join_aws_events(events))) == events


def test_any_damaged_byte_of_an_event_is_noticed():
    for place in range(len(TEXT)):
        with pytest.raises(ValueError, match="cut off"):
            list(split_aws_events(TEXT[:place] + bytes([TEXT[place] ^ 1]) + TEXT[place + 1 :]))


def test_a_result_without_a_status_is_not_taken_for_a_success():
    statuses = ({"status": "error"}, {"status": "success"}, {})
    content = [{"toolResult": {"toolUseId": "a", **status}} for status in statuses]
    body = {"messages": [{"role": "user", "content": content}]}
    (message,) = API.read_request("/model/m/converse", body).messages
    assert [result.failed for result in message.results] == [True, False, None]
