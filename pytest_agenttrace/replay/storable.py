"""Which replies a request would get again, so that storing them tells the truth."""

import re

from pytest_agenttrace.replay.exchange import Reply
from pytest_agenttrace.trace.messages import ModelReply

# A prompt that is too long, an unknown model, a filtered input: agents have code for these.
_REFUSALS = frozenset({400, 404, 413, 422})
# Some providers answer 400 for a bad key or an empty account, which says nothing of the request.
_ABOUT_THE_ACCOUNT = re.compile(
    rb"(?i)api[ _-]?key|credit|billing|quota|budget|usage limit|rate[ _-]?limit|throttl"
)
_PASSING_TROUBLE = frozenset({401, 402, 407, 408, 425, 429})


def is_storable(reply: Reply, read: ModelReply | None) -> bool:
    """`read` is what the reply says, if it came from a model."""
    if read is None:
        return reply.status < 500 and reply.status not in _PASSING_TROUBLE
    if reply.status in _REFUSALS:
        return not _ABOUT_THE_ACCOUNT.search(reply.body)
    return read.error is None
