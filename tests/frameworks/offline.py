"""Importing this points the SDKs at a loopback model and refuses every other host.

Each framework's package imports it first, since an agent that is built on import reads its
address then.
"""

import atexit
import os
import socket
import sys

from tests.support.model_server import ModelServer

# A developer's own settings could send a run to a real service.
ELSEWHERE = ("OPENAI_", "GOOGLE_", "GEMINI_", "LANGCHAIN_", "LANGSMITH_", "OTEL_", "AGENTTRACE_")

refused = []


def _refuse_other_hosts(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and arguments[0].family in _INTERNET:
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        refused.append(host)
        raise PermissionError(f"These tests talk to the loopback model only, not {host!r}.")


_INTERNET = (socket.AF_INET, socket.AF_INET6)
sys.addaudithook(_refuse_other_hosts)

server = ModelServer().__enter__()
atexit.register(server.__exit__)

for name in list(os.environ):
    if name.startswith(ELSEWHERE) or name.upper().endswith("_PROXY"):
        del os.environ[name]
os.environ.update(
    OPENAI_BASE_URL=f"{server.url}/v1",
    OPENAI_API_KEY="not-a-real-key",
    GOOGLE_GEMINI_BASE_URL=server.url,
    GOOGLE_API_KEY="not-a-real-key",
    AWS_EC2_METADATA_DISABLED="true",
    HF_HUB_OFFLINE="1",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    NO_GCE_CHECK="true",
)
