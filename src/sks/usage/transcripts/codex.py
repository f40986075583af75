"""Codex's transcripts.

A row for each completed item says what a call did. Earlier releases wrote only the model's calls
and their output. A call that is in both has one id, so it counts once.
"""

import re
from urllib.parse import unquote

from sks.agents.codex import Codex
from sks.formats.values import list_at, table_at, text_at
from sks.usage.transcripts import calls
from sks.usage.transcripts.calls import Request
from sks.usage.transcripts.reader import Kind, Reader, Row, parsed, texts_in

_NAMED_SKILL = re.compile(r"<skill>\s*<name>(?P<name>.*?)</name>(?:\s*<path>(?P<path>.*?)</path>)?")
_SUCCESS = re.compile(
    r'^(?:Process exited with code|Exit code:) 0$|"exit_code":0\b|"ok":true', re.M
)
_BEFORE_PATH = re.compile(r"^file://(?:/(?=\w:))?")  # a drive's letter has no slash before it
_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
_REPLIES = ("AgentMessage", "CommandExecution", "McpToolCall", "agent_message", "function_call")
_OTHER_ROWS = ("session_meta", "turn_context", "world_state", "compacted")
_OTHER_EVENTS = """
    message additional_tools UserMessage user_message task_started task_complete turn_aborted
    thread_settings_applied token_count error
""".split()


class CodexReader(Reader):
    agent = Codex()
    patterns = ("sessions/**/rollout-*", "archived_sessions/**/rollout-*")

    def introduce(self, row: Row) -> Kind:
        payload = table_at(row, "payload")
        if row.get("type") == "session_meta" and not self.folder:
            self.conversation = text_at(payload, "session_id") or text_at(payload, "id")
            self.folder = text_at(payload, "cwd")
        event = text_at(payload, "item", "type") or text_at(payload, "type")
        if event in _REPLIES or payload.get("role") == "assistant":
            return "reply"
        return "other" if row.get("type") in _OTHER_ROWS or event in _OTHER_EVENTS else "unknown"

    def id_of(self, reply: Row) -> str:
        return text_at(reply, "payload", "item", "id") or text_at(reply, "payload", "call_id")

    def may_matter(self, line: bytes) -> bool:
        if self.waiting and b'"function_call_output"' in line:
            return True
        return b'"item_completed"' in line or b'"function_call"' in line or b"</skill>" in line

    def take(self, row: Row) -> None:
        payload = table_at(row, "payload")
        call_id = text_at(payload, "call_id")
        if payload.get("type") == "item_completed":
            self._take_item(table_at(payload, "item"))
        elif payload.get("type") == "message" and payload.get("role") == "user":
            self._take_named_skill(payload)
        elif payload.get("type") == "function_call":
            self.expect(call_id, call_id, self._requests(payload))
        elif payload.get("type") == "function_call_output" and call_id in self.waiting:
            output = "\n".join(texts_in(payload.get("output")))
            requests = self.waiting.pop(call_id).requests
            self.add_loads(call_id, requests, None if _SUCCESS.search(output) else output)

    def _take_item(self, item: Row) -> None:
        self.waiting.pop(text_at(item, "id"), None)
        if item.get("type") == "CommandExecution":
            folder = _path_of(text_at(item, "cwd")) or self.folder
            requests = self.recogniser.of_command(_command_in(item, "command"), folder)
            code = item.get("exit_code")  # a command that was refused has none
            output = f"Exit code {code}\n{text_at(item, 'aggregated_output')}" if code else ""
        elif item.get("type") == "McpToolCall":
            tool = f"mcp__{text_at(item, 'server')}__{text_at(item, 'tool')}"
            requests = calls.of_mcp_tool(tool, item.get("arguments"))
            output = "\n".join(texts_in(list_at(item, "result", "content")))
        else:
            return
        has_failed = item.get("exit_code") or table_at(item, "result").get("isError")
        is_done = item.get("status") == "completed" and not has_failed
        self.add_loads(text_at(item, "id") or self.time, requests, None if is_done else output)

    def _take_named_skill(self, message: Row) -> None:
        """Take the message that Codex adds for a `$name` in the prompt."""
        keys = "internal_chat_message_metadata_passthrough", "content_item_kinds"
        if "user.text" in list_at(message, *keys):
            return
        for named in filter(None, map(_NAMED_SKILL.match, texts_in(message.get("content")))):
            load = self.load_of(named["path"] or named["name"], "user")
            self.tally.add((text_at(message, "id") or self.time, load.reference), load, self.time)

    def _requests(self, call: Row) -> list[Request]:
        tool, arguments = text_at(call, "name"), parsed(text_at(call, "arguments"))
        if tool not in _SHELL_TOOLS:
            return calls.of_mcp_tool(f"{text_at(call, 'namespace')}_{tool}".lstrip("_"), arguments)
        command = _command_in(arguments, "cmd") or _command_in(arguments, "command")
        return self.recogniser.of_command(command, self.folder_at(text_at(arguments, "workdir")))


def _command_in(values: Row, key: str) -> str | list[object]:
    return text_at(values, key) or list_at(values, key)


def _path_of(folder: str) -> str:
    """Return the path of a folder that may be written as a URL."""
    path, is_url = _BEFORE_PATH.subn("", folder)
    return unquote(path) if is_url else path
