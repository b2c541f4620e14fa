"""A scripted model on a loopback port, which answers in the API that it is called in."""

import contextlib
import json
import re
import socket
import socketserver
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler

from tests.support.apis import (
    anthropic,
    bedrock,
    embeddings,
    gemini,
    ollama,
    openai_chat,
    responses,
)
from tests.support.replies import Raw, ask, http_error, raw, say

__all__ = ["ModelServer", "ask", "http_error", "raw", "say"]

FORMATS = {
    "/responses": responses,
    "/embeddings": embeddings,
    "/v1/messages|awPredict|/invoke": anthropic,
    "/invoke-with-response-stream": bedrock.WrappedAnthropic,
    "enerateContent": gemini,
    "/converse|/converse-stream": bedrock,
    "/api/chat": ollama,
}


class ModelServer:
    """Serves the `script` in order, then whatever `respond(body)` returns.

    `requests`, `paths` and `headers` hold what it was sent.
    """

    def __init__(self):
        self.requests, self.paths, self.headers = [], [], []
        self.respond = lambda body: http_error(400, "The script has no reply left.")
        self._script = deque()
        self._lock = threading.Lock()

    def script(self, *replies):
        self._script.extend(replies)

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self._server.connections = []
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        self._running = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exc_info):
        self._running = False
        # A connection wakes the thread at once, where serve_forever would poll.
        socket.create_connection(self._server.server_address).close()
        self._thread.join()
        self._server.server_close()
        for connection in self._server.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _serve(self):
        while self._running:
            self._server.handle_request()

    def reply_to(self, path, headers, body):
        with self._lock:
            self.requests.append(body)
            self.paths.append(path)
            self.headers.append(headers)
            if self._script:
                return self._script.popleft()
        return self.respond(body)


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *args):
        pass

    def do_POST(self):
        body = self._read_body()
        with contextlib.suppress(ValueError):
            body = json.loads(body)
        if self.path.endswith("/api/show"):  # litellm asks Ollama what a model can do.
            return self._send(raw({"template": "tools", "model_info": {}}))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.model.reply_to(self.path, headers, body)
        if isinstance(reply, Raw):
            return self._send(reply)
        path = self.path.partition("?")[0]
        api = next((api for end, api in FORMATS.items() if re.search(f"({end})$", path)), None)
        api = api or openai_chat
        if body.get("stream", "stream" in path.rpartition("/")[2].lower()):
            return self._stream(api.STREAM_TYPE, list(api.stream(reply, body)), reply)
        return self._send(raw(api.whole(reply, body)))

    do_GET = do_PUT = do_DELETE = do_POST

    def _read_body(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, reply):
        framing = {"content-type": reply.content_type, "content-length": len(reply.body)}
        self._start(reply.status, {**framing, **reply.headers})
        self.wfile.write(reply.body)

    def _stream(self, content_type, events, reply):
        self._start(200, {"content-type": content_type, "transfer-encoding": "chunked"})
        for number, event in enumerate(events[: reply.events_sent]):
            if reply.gate and number == len(events) // 2:
                reply.gate.wait(20)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
        self.wfile.write(b"0\r\n\r\n")
