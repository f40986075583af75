"""Gemini CLI's transcripts. A message is written again whenever one of its calls gets further."""

import os
import re
from functools import lru_cache
from pathlib import Path

from sks.agents.gemini import Gemini
from sks.agents.settings import AgentSettings
from sks.base import cache
from sks.formats.values import list_at, table_at, text_at
from sks.usage.transcripts import calls
from sks.usage.transcripts.calls import Request
from sks.usage.transcripts.reader import Kind, Reader, Row, texts_in

_SKILLS_FOLDER = re.compile(r"^ *((?:/|\w:\\).*)[/\\]$", re.MULTILINE)
_FAILED_COMMAND = re.compile(r"\nExit Code: [1-9-]")
_SLASH_COMMAND = re.compile(r"\s*/(?:[^\s:]+:)?(?P<name>\S+)")  # an extension's name may come first
_ACTIVATION = "activation"
"""Stands for the latest one among the waiting calls, until the next prompt shows who chose it."""


class GeminiReader(Reader):
    agent = Gemini()
    other_homes = ("~/.gemini*", "~/.cache/.gemini")  # the second is its sandbox's on macOS
    folders = ("tmp",)
    file_pattern = r"[^/]*/chats/(?:session-[^/]*\.json[^/]*|[^/]*/[^/]*\.jsonl)"
    _slash_name = ""
    """The slash command for the skill that was activated last."""

    def introduce(self, row: Row) -> Kind:
        if "sessionId" in row:
            path = Path(self.path)
            is_subagent = path.parent.name != "chats"
            self.conversation = path.parent.name if is_subagent else text_at(row, "sessionId")
            register = os.path.join(self.home, "projects.json")
            folders = _project_folders(register, cache.stamp(register))
            self.folder = folders.get(path.parents[2 if is_subagent else 1].name, "")
            return "unknown" if "messages" in row else "other"
        if row.get("type") == "gemini" and ("content" in row or "toolCalls" in row):
            return "reply"
        is_message = row.get("type") in ("user", "info", "warning", "error") and "content" in row
        return "other" if is_message or "$set" in row or "$patch" in row else "unknown"

    def may_matter(self, line: bytes) -> bool:
        return b'"toolCalls"' in line or (bool(self.waiting) and b'"user"' in line)

    def take(self, row: Row) -> None:
        if row.get("type") == "gemini":
            for call in map(table_at, list_at(row, "toolCalls")):
                self.note_mentions(call.get("args"))
                if call.get("status") in ("success", "error"):
                    self.note_time(call)
                    self._take_call(call, (text_at(row, "id"), text_at(call, "id")))
        elif row.get("type") == "user" and self.waiting:
            self._take_prompt("".join(texts_in(row.get("displayContent") or row.get("content"))))

    def _take_call(self, call: Row, identity: object) -> None:
        tool, arguments = text_at(call, "name"), table_at(call, "args")
        responses = [
            table_at(part, "functionResponse", "response") for part in list_at(call, "result")
        ]
        output = "".join(text_at(one, "output") + text_at(one, "error") for one in responses)
        is_done = call.get("status") == "success"
        if tool == "activate_skill":
            if is_done:
                self._take_activation(text_at(arguments, "name"), output, identity)
            return
        if tool == "read_file":
            path = text_at(arguments, "file_path")
            requests = self.recogniser.of_reading(path, self.folder, arguments.get("start_line"))
        elif tool == "run_shell_command":
            folder = self.folder_at(text_at(arguments, "dir_path"))
            requests = self.recogniser.of_command(text_at(arguments, "command"), folder)
            is_done = is_done and not _FAILED_COMMAND.search(output)
        else:
            requests = calls.of_mcp_tool(tool, arguments)
        self.add_loads(identity, requests, None if is_done else output)

    def _take_activation(self, name: str, output: str, identity: object) -> None:
        _, has_resources, resources = output.rpartition("<available_resources>")
        folder = _SKILLS_FOLDER.search(resources) if has_resources else None
        skill = Request(os.path.normpath(folder[1]) if folder else name, "own tool")
        self._slash_name = "-".join(name.split())
        self.add_loads(identity, [skill])
        self.expect(_ACTIVATION, identity, [skill])

    def _take_prompt(self, prompt: str) -> None:
        """A slash command is written as the model's call, and then as the prompt that was typed."""
        if not prompt:
            return  # it is a call's result
        call = self.waiting.pop(_ACTIVATION)
        typed = _SLASH_COMMAND.match(prompt)
        if typed and typed["name"] == self._slash_name:
            load = self.load_of(call.requests[0].reference, "user")
            self.tally.correct(call.identity, load, self.time)


@lru_cache(maxsize=1)
def _project_folders(register: str, stamp: int) -> dict[str, str]:
    """Return each project's folder, by the name under which its transcripts are kept."""
    names = table_at(AgentSettings().values(register), "projects")
    return {str(name): folder for folder, name in names.items()}
