"""Parses Codex's transcripts.

A row for each completed item says what a call did. Earlier releases wrote only the model's calls
and their output. A call that appears both ways has one id, and so counts once.
"""

import re
import sys
from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import unquote

from sks.agents.codex import Codex
from sks.formats.values import dict_at, list_at, text_at
from sks.usage.transcripts import calls
from sks.usage.transcripts.calls import LoadRequest
from sks.usage.transcripts.reader import (
    Kind,
    Row,
    TranscriptReader,
    get_message_texts,
    parse_object,
)
from sks.usage.transcripts.shell import MAX_CHARACTERS

_NAMED_SKILL = re.compile(r"<skill>\s*<name>(?P<name>.*?)</name>(?:\s*<path>(?P<path>.*?)</path>)?")
_SUCCESS = re.compile(
    r'^(?:Process exited with code|Exit code:) 0$|"exit_code":0\b|"ok":true', re.M
)
_BEFORE_PATH = re.compile(r"^file://(?:/(?=\w:))?")  # a drive's letter has no slash before it
_TEXT_ARGUMENT = re.compile(
    r"""\b(?P<key>\w+)["']?:\s*(?P<quote>["'`])(?P<text>(?:\\.|[^\\])*?)(?P=quote)"""
)
"""Matches `cmd: "ls"` in JavaScript, with any kind of quotes."""
_SCRIPT = "script"
"""The key of the running JavaScript among the pending calls."""
_RELEVANT_MARKERS = (b'"item_completed"', b'_call"', b"</skill>", b'"turn_context"')
_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
_REPLIES = ("AgentMessage", "CommandExecution", "McpToolCall", "agent_message", "function_call")
_OTHER_ROWS = ("session_meta", "turn_context", "world_state", "compacted")
_OTHER_EVENTS = """
    message additional_tools UserMessage user_message task_started task_complete turn_aborted
    thread_settings_applied token_count error
""".split()


class CodexReader(TranscriptReader):
    agent = Codex()
    other_homes = ("~/.codex*",)
    folders = ("sessions", "archived_sessions")
    file_pattern = r"(?:.*/)?rollout-[^/]*"
    _has_items = False
    """Whether `item_completed` events record each command. Then the JavaScript that ran them is
    not counted, because a subagent's transcript repeats it without those events."""
    _turn = ""
    _turn_offset = sys.maxsize

    def read_loads(self, file: BinaryIO, start: int) -> int:
        """Make the next run start at the latest turn, so that it learns that turn's id."""
        return min(super().read_loads(file, start), self._turn_offset)

    def read_header_row(self, row: Row) -> Kind:
        payload = dict_at(row, "payload")
        if row.get("type") == "session_meta" and not self.folder:
            self.conversation = text_at(payload, "session_id") or text_at(payload, "id")
            self.folder = text_at(payload, "cwd")
            self._has_items = payload.get("history_mode") == "paginated"
        event = text_at(payload, "item", "type") or text_at(payload, "type")
        if event in _REPLIES or payload.get("role") == "assistant":
            return "reply"
        return "other" if row.get("type") in _OTHER_ROWS or event in _OTHER_EVENTS else "unknown"

    def get_reply_id(self, reply: Row) -> str:
        return text_at(reply, "payload", "item", "id") or text_at(reply, "payload", "call_id")

    def is_relevant(self, line: bytes) -> bool:
        if self.pending_calls and b"_output" in line:
            return True
        return any(marker in line for marker in _RELEVANT_MARKERS)

    def count_loads_in_row(self, row: Row) -> None:
        payload = dict_at(row, "payload")
        kind, call_id = text_at(payload, "type"), text_at(payload, "call_id")
        if row.get("type") == "turn_context":
            self._turn, self._turn_offset = text_at(payload, "turn_id"), self.offset
        elif kind == "item_completed":
            self._count_loads_in_completed_item(dict_at(payload, "item"))
        elif kind == "message" and payload.get("role") == "user":
            self._count_skill_named_in_prompt(payload)
        elif kind.endswith("_call"):
            self._count_loads_in_tool_call(payload)
        elif kind.endswith("_call_output"):
            call = self.pending_calls.pop(_SCRIPT if kind.startswith("custom") else call_id, None)
            output = "\n".join(get_message_texts(payload.get("output")))
            if call:
                failure = None if _SUCCESS.search(output) else output
                self.add_loads(call.identity, call.requests, failure)

    def _count_loads_in_tool_call(self, call: Row) -> None:
        arguments, script = parse_object(text_at(call, "arguments")), text_at(call, "input")
        self.record_mentions(
            arguments, script, _unescape_javascript_string(script), call.get("action")
        )
        call_id, tool = text_at(call, "call_id"), text_at(call, "name")
        if tool == "exec" and not self._has_items:
            requests = []
            for inner_tool, inner_arguments in _find_tool_calls_in_javascript(script):
                requests += self._find_load_requests(inner_tool, inner_arguments)
            self.expect_result(_SCRIPT, call_id, requests)
        else:
            tool = tool if tool in _SHELL_TOOLS else f"{text_at(call, 'namespace')}_{tool}"
            self.expect_result(
                call_id, call_id, self._find_load_requests(tool.lstrip("_"), arguments)
            )

    def _count_loads_in_completed_item(self, item: Row) -> None:
        self.pending_calls.pop(text_at(item, "id"), None)
        if item.get("type") == "CommandExecution":
            folder = _path_from_url(text_at(item, "cwd")) or self.folder
            requests = self.recognizer.find_loads_in_command_line(
                _get_command(item, "command"), folder
            )
            code = item.get("exit_code")  # a command that was refused has none
            output = f"Exit code {code}\n{text_at(item, 'aggregated_output')}" if code else ""
        elif item.get("type") == "McpToolCall":
            tool = f"mcp__{text_at(item, 'server')}__{text_at(item, 'tool')}"
            requests = calls.find_loads_in_mcp_call(tool, item.get("arguments"))
            output = "\n".join(get_message_texts(list_at(item, "result", "content")))
        else:
            return
        self.pending_calls.pop(_SCRIPT, None)  # the items say more exactly what the script did
        self.record_mentions(item.get("command"), item.get("arguments"), item.get("cwd"))
        has_failed = item.get("exit_code") or dict_at(item, "result").get("isError")
        is_done = item.get("status") == "completed" and not has_failed
        self.add_loads(text_at(item, "id") or self.time, requests, None if is_done else output)

    def _count_skill_named_in_prompt(self, message: Row) -> None:
        """Handle the message that Codex adds for `$name` in a prompt."""
        keys = "internal_chat_message_metadata_passthrough", "content_item_kinds"
        if "user.text" in list_at(message, *keys):
            return
        for named in filter(
            None, map(_NAMED_SKILL.match, get_message_texts(message.get("content")))
        ):
            load = self.make_load(named["path"] or named["name"], "user")
            # A fork repeats the message with a new time, which sks 2.4 used as its identity.
            identity = text_at(message, "id") or self._turn or self.time
            self.tally.drop((self.time, load.reference))
            self.tally.add((identity, load.reference), load, self.time)

    def _find_load_requests(self, tool: str, arguments: Row) -> list[LoadRequest]:
        if tool not in _SHELL_TOOLS:
            return calls.find_loads_in_mcp_call(tool, arguments)
        command = _get_command(arguments, "cmd") or _get_command(arguments, "command")
        return self.recognizer.find_loads_in_command_line(
            command, self.resolve_folder(text_at(arguments, "workdir"))
        )


def _find_tool_calls_in_javascript(script: str) -> Iterator[tuple[str, Row]]:
    """Yield each call's tool and text arguments, as in `tools.exec_command({cmd: "ls"})`."""
    for call in script[:MAX_CHARACTERS].split("tools.")[1:]:
        pairs = _TEXT_ARGUMENT.finditer(call)
        arguments = {pair["key"]: _unescape_javascript_string(pair["text"]) for pair in pairs}
        yield call.partition("(")[0], arguments


def _unescape_javascript_string(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": " "}.get(escape[1], escape[1]), text)


def _get_command(values: Row, key: str) -> str | list[object]:
    return text_at(values, key) or list_at(values, key)


def _path_from_url(folder: str) -> str:
    path, is_url = _BEFORE_PATH.subn("", folder)
    return unquote(path) if is_url else path
