"""Writes transcripts with the rows that the real agents write, less the keys that nothing reads."""

import json
import time
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from support import sks_json

DAY = 24 * 3600


def loads(*options):
    """Return the loads of each skill that has any, by its name."""
    rows = sks_json("usage", "--json", *options)
    return {row["name"]: row["loads"] for row in rows if row["loads"]}


class Transcript:
    """A conversation in which the model has replied. Each method appends rows."""

    def __init__(self, day=0, folder=None):
        """`day` counts from today."""
        self.id = str(uuid4())
        self.folder = str(folder or Path.cwd())
        self.time = time.time() + day * DAY
        self.path = Path.home() / self.place.format(id=self.id)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.begin()

    def add(self, **row):
        self.time += 1
        stamp = datetime.fromtimestamp(self.time, UTC).isoformat().replace("+00:00", "Z")
        with self.path.open("a") as file:
            file.write(json.dumps({"timestamp": stamp} | row) + "\n")
        return self


class Claude(Transcript):
    place = ".claude/projects/-project/{id}.jsonl"

    def begin(self):
        self.say("user", "A private prompt")
        self.say("assistant", [{"type": "text", "text": "A private reply"}])

    def say(self, role, content, **more):
        row = {"uuid": str(uuid4()), "sessionId": self.id, "cwd": self.folder} | more
        return self.add(type=role, message={"role": role, "content": content}, **row)

    def call(self, tool, arguments, output="", failed=False):
        self.call_id = f"toolu_{uuid4().hex}"
        call = {"type": "tool_use", "id": self.call_id, "name": tool, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": self.call_id, "content": output}
        return self.say("assistant", [call]).say("user", [result | {"is_error": failed}])

    def skill(self, name, file=None):
        self.call("Skill", {"skill": name})
        return self._text_of(file, sourceToolUseID=self.call_id) if file else self

    def slash(self, file):
        self.say("user", f"<command-name>/{Path(file).parent.name}</command-name>")
        return self._text_of(file)

    def _text_of(self, file, **more):
        text = f"Base directory for this skill: {Path(file).absolute().parent}\n\nThe body"
        return self.say("user", [{"type": "text", "text": text}], isMeta=True, **more)

    def shell(self, command, output="", code=0):
        said = f"Exit code {code}\n{output}" if code else output
        return self.call("Bash", {"command": command}, said, failed=bool(code))

    def mcp(self, tool, **arguments):
        return self.call(f"mcp__sks__{tool}", arguments)


class Codex(Transcript):
    place = ".codex/sessions/2027/01/01/rollout-{id}.jsonl"

    def begin(self):
        self.add(type="session_meta", payload={"id": self.id, "cwd": self.folder})
        self.item(type="AgentMessage")

    def item(self, **item):
        payload = {"type": "item_completed", "item": {"id": str(uuid4())} | item}
        return self.add(type="event_msg", payload=payload)

    def shell(self, command, output="", code=0):
        return self.item(
            type="CommandExecution",
            command=["/bin/bash", "-lc", command],
            cwd=Path(self.folder).as_uri(),
            status="failed" if code else "completed",
            aggregated_output=output,
            exit_code=code,
        )

    def mcp(self, tool, **arguments):
        call = {"server": "sks", "tool": tool, "arguments": arguments}
        return self.item(type="McpToolCall", status="completed", **call)

    def earlier_call(self, tool, arguments, output):
        """Add the rows of Codex 0.120, which has no items."""
        call = {"call_id": str(uuid4()), "name": tool, "arguments": json.dumps(arguments)}
        self.add(type="response_item", payload={"type": "function_call"} | call)
        result = {"type": "function_call_output", "call_id": call["call_id"], "output": output}
        return self.add(type="response_item", payload=result)


class Gemini(Transcript):
    place = ".gemini/tmp/project/chats/session-{id}.jsonl"

    def begin(self):
        register = {"projects": {self.folder: "project"}}
        (Path.home() / ".gemini/projects.json").write_text(json.dumps(register))
        self.add(sessionId=self.id, kind="main").add(id=str(uuid4()), type="gemini", content="")

    def call(self, tool, arguments, output="", status="success"):
        message, call = str(uuid4()), {"id": str(uuid4()), "name": tool, "args": arguments}
        done = {
            "status": status,
            "result": [{"functionResponse": {"response": {"output": output}}}],
        }
        for state in ({"status": "scheduled"}, done, done):
            self.add(id=message, type="gemini", content="", toolCalls=[call | state])
        return self

    def shell(self, command, output="", code=0):
        said = f"Output: {output}\nExit Code: {code}" if code else f"Output: {output}"
        return self.call("run_shell_command", {"command": command}, said)

    def mcp(self, tool, **arguments):
        return self.call(f"mcp_sks_{tool}", arguments)
