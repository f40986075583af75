"""A server that takes the place of every agent's model. It keeps each request, and says "Noted"."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "Noted"


class StandIn(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received: list[dict] = []


@contextmanager
def running() -> Iterator[StandIn]:
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _messages_stream() -> list[dict]:
    """Return an answer in Anthropic's Messages API."""
    empty = {"id": "msg_1", "type": "message", "role": "assistant", "model": "stand-in"}
    empty |= {"content": [], "usage": {"input_tokens": 0, "output_tokens": 0}}
    text = {"type": "text_delta", "text": ANSWER}
    end = {"stop_reason": "end_turn"}
    return [
        {"type": "message_start", "message": empty},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": text},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": 0}},
        {"type": "message_stop"},
    ]


def _responses_stream() -> list[dict]:
    """Return an answer in OpenAI's Responses API."""
    text = {"type": "output_text", "text": ANSWER}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [text]}
    return [
        {"type": "response.output_item.done", "item": message},
        {"type": "response.completed", "response": {"id": "resp_1"}},
    ]


def _gemini_stream() -> list[dict]:
    content = {"role": "model", "parts": [{"text": ANSWER}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


_STREAMS = {
    "/messages": _messages_stream,
    "/responses": _responses_stream,
    ":streamGenerateContent": _gemini_stream,
}


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        route = self.path.partition("?")[0]
        streams = [stream for ending, stream in _STREAMS.items() if route.endswith(ending)]
        if not streams:
            self.send_error(404)
            return
        self.server.received.append(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in streams[0]():
            label = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keep the output free of a line for each request."""
