"""A stand-in for an OpenAI-compatible endpoint, which answers as a test tells it to."""

import json

KEY = "sk-not-a-real-key"


class Dropped(str):
    """Text after which the stream stops, unfinished."""


class Stalled(Dropped):
    """Text after which nothing comes until the client hangs up."""


class Model:
    """Each of its `steps` is text, a list of tool calls, or an HTTP status."""

    def __init__(self):
        self.steps = []
        self.requests = []

    def tool_results(self):
        """Return the results that the last request carried."""
        messages = self.requests[-1]["messages"]
        return [message["content"] for message in messages if message["role"] == "tool"]

    def said(self):
        """Return the texts that the last request carried after the briefing."""
        return [message["content"] for message in self.requests[-1]["messages"][1:]]

    def answer(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        self.requests.append(body)
        step = self.steps.pop(0)
        if isinstance(step, int):
            request.reply(step, {"error": {"message": "No"}}, retry_after_ms="1")
        elif body.get("stream"):
            request.reply(200, _stream(step), Content_Type="text/event-stream")
            if isinstance(step, Stalled):
                request.rfile.read()
        else:
            request.reply(200, {"choices": [{"message": {"role": "assistant", "content": step}}]})


def bash(command):
    return "bash", json.dumps({"command": command})


def load_skill(name):
    return "load_skill", json.dumps({"name": name})


def _stream(step):
    if isinstance(step, list):
        choices = [{"delta": {"tool_calls": [piece]}} for piece in _interleaved_pieces(step)]
    else:
        choices = [{"delta": {"content": character}} for character in step]
    if not isinstance(step, Dropped):
        choices.append({"delta": {}, "finish_reason": "stop"})
    return "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices).encode()


def _interleaved_pieces(calls):
    for index, (name, _arguments) in enumerate(calls):
        yield {"index": index, "id": f"c{index}", "function": {"name": name}}
    for part in (slice(3), slice(3, None)):
        for index, (_name, arguments) in enumerate(calls):
            yield {"index": index, "function": {"arguments": arguments[part]}}
