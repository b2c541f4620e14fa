import json

from pytest_agenttrace.wire.routes import api_named
from tests.support.apis.common import SSE, sse


def read_whole(api, document, status=200):
    return api_named(api).read_reply(status, "application/json", json.dumps(document).encode())


def read_stream(api, *events):
    return api_named(api).read_reply(200, SSE, b"".join(map(sse, events)))


def calls_of(reply):
    return [(call.name, call.raw_args) for call in reply.calls]
