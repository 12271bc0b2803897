"""A loopback server that answers as a script says, in OpenAI's or Anthropic's form."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish="stop", usage=None):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish}
    return {"choices": [choice], "model": "served", **({"usage": usage} if usage else {})}


def refusal(status, message, headers=None, **details):
    return status, {"error": {"message": message, **details}}, headers or {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.bodies.append(body)
            server.times.append(time.time())
            server.last_headers, server.last_path = self.headers, self.path
        result = server.script(body)
        if result is None:
            self.close_connection = True
            return
        status, payload, headers = result if isinstance(result, tuple) else (200, result, {})
        if isinstance(payload, Iterator):
            self.close_connection = True
            for piece in payload:
                self.wfile.write(piece)
            return
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """Clients that are killed or stopped leave broken connections."""


@contextlib.contextmanager
def serving(script):
    """`script` maps a request's body to a response, to (status, body, headers), or to None to hang up.

    An iterator of bytes is sent as it is, status line and headers included.
    """
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.script, server.bodies, server.times, server.lock = script, [], [], threading.Lock()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def in_turn(*responses):
    """A script that gives these one after the other, and then repeats the last."""
    left = list(responses)
    return lambda body: left.pop(0) if left[1:] else left[0]
