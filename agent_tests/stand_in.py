"""A server that takes the place of every agent's model.

It keeps each request. It makes the tool calls that a test has scripted, and otherwise says "Noted".
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4

ANSWER = "Noted"


class Call(NamedTuple):
    tool: str
    arguments: dict | str
    """Text is for a tool that takes a program, as `exec` of Codex does."""
    namespace: str | None = None


class StandIn(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received: list[dict] = []
        self.scripts: dict[str, list[Call]] = {}
        """The calls that are left to make for each prompt, one in each answer."""

    def next_call(self, request: str) -> Call | None:
        """Follow the first script whose prompt the request has. So a subagent's comes second."""
        calls = next((calls for prompt, calls in self.scripts.items() if prompt in request), None)
        return calls.pop(0) if calls else None


@contextmanager
def running() -> Iterator[StandIn]:
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _messages_stream(call: Call | None, unique: str) -> list[dict]:
    """Return an answer in Anthropic's Messages API."""
    empty = {"id": f"msg_{unique}", "type": "message", "role": "assistant", "model": "stand-in"}
    empty |= {"content": [], "usage": {"input_tokens": 0, "output_tokens": 0}}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{unique}", "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    end = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": empty},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": 0}},
        {"type": "message_stop"},
    ]


def _responses_stream(call: Call | None, unique: str) -> list[dict]:
    """Return an answer in OpenAI's Responses API."""
    if call is None:
        text = {"type": "output_text", "text": ANSWER}
        item = {"id": f"msg_{unique}", "type": "message", "role": "assistant", "content": [text]}
    elif isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "input": call.arguments}
    else:
        item = {"type": "function_call", "arguments": json.dumps(call.arguments)}
    if call:
        item |= {"call_id": f"call_{unique}", "name": call.tool, "namespace": call.namespace}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{unique}"}},
    ]


def _gemini_stream(call: Call | None, unique: str) -> list[dict]:
    part = {"text": ANSWER}
    if call:
        part = {"functionCall": {"name": call.tool, "args": call.arguments}}
    content = {"role": "model", "parts": [part]}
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
        for event in streams[0](self.server.next_call(body.decode()), uuid4().hex):
            label = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keep the output free of a line for each request."""
