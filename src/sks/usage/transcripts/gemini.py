"""Parses Gemini CLI's transcripts, where a message is written again as its calls progress."""

import os
import re
from functools import lru_cache
from pathlib import Path

from sks.agents.gemini import Gemini
from sks.agents.settings import AgentSettings
from sks.base import cache
from sks.base.platforms import spell_as_on_disk
from sks.formats.values import dict_at, list_at, text_at
from sks.usage.transcripts import calls
from sks.usage.transcripts.calls import LoadRequest
from sks.usage.transcripts.reader import Kind, Row, TranscriptReader, get_message_texts

_SKILLS_FOLDER = re.compile(r"^ *((?:/|\w:\\).*)[/\\]$", re.MULTILINE)
_FAILED_COMMAND = re.compile(r"\nExit Code: [1-9-]")
_SLASH_COMMAND = re.compile(r"\s*/(?:[^\s:]+:)?(?P<name>\S+)")  # an extension's name may come first
_ACTIVATION = "activation"
"""The key of the latest activation among the pending calls, until a prompt shows who chose it."""


class GeminiReader(TranscriptReader):
    agent = Gemini()
    other_homes = ("~/.gemini*", "~/.cache/.gemini")  # the second is its sandbox's on macOS
    folders = ("tmp",)
    file_pattern = r"[^/]*/chats/(?:session-[^/]*\.json[^/]*|[^/]*/[^/]*\.jsonl)"
    _slash_name = ""
    """The slash command for the skill that was activated last."""

    def read_header_row(self, row: Row) -> Kind:
        if "sessionId" in row:
            path = Path(self.path)
            is_subagent = path.parent.name != "chats"
            self.conversation = path.parent.name if is_subagent else text_at(row, "sessionId")
            registry = os.path.join(self.home, "projects.json")
            folders = _map_transcript_folders_to_projects(registry, cache.file_stamp(registry))
            self.folder = folders.get(path.parents[2 if is_subagent else 1].name, "")
            return "unknown" if "messages" in row else "other"
        if row.get("type") == "gemini" and ("content" in row or "toolCalls" in row):
            return "reply"
        is_message = row.get("type") in ("user", "info", "warning", "error") and "content" in row
        return "other" if is_message or "$set" in row or "$patch" in row else "unknown"

    def is_relevant(self, line: bytes) -> bool:
        return b'"toolCalls"' in line or (bool(self.pending_calls) and b'"user"' in line)

    def count_loads_in_row(self, row: Row) -> None:
        if row.get("type") == "gemini":
            for call in map(dict_at, list_at(row, "toolCalls")):
                self.record_mentions(call.get("args"))
                if call.get("status") in ("success", "error"):
                    self.update_time(call)
                    self._count_loads_in_tool_call(call, (text_at(row, "id"), text_at(call, "id")))
        elif row.get("type") == "user" and self.pending_calls:
            self._count_slash_command(
                "".join(get_message_texts(row.get("displayContent") or row.get("content")))
            )

    def _count_loads_in_tool_call(self, call: Row, identity: object) -> None:
        tool, arguments = text_at(call, "name"), dict_at(call, "args")
        responses = [
            dict_at(part, "functionResponse", "response") for part in list_at(call, "result")
        ]
        output = "".join(
            text_at(response, "output") + text_at(response, "error") for response in responses
        )
        is_done = call.get("status") == "success"
        if tool == "activate_skill":
            if is_done:
                self._record_skill_activation(text_at(arguments, "name"), output, identity)
            return
        if tool == "read_file":
            path = text_at(arguments, "file_path")
            requests = self.recognizer.find_loads_in_file_read(
                path, self.folder, arguments.get("start_line")
            )
        elif tool == "run_shell_command":
            folder = self.resolve_folder(text_at(arguments, "dir_path"))
            requests = self.recognizer.find_loads_in_command_line(
                text_at(arguments, "command"), folder
            )
            is_done = is_done and not _FAILED_COMMAND.search(output)
        else:
            requests = calls.find_loads_in_mcp_call(tool, arguments)
        self.add_loads(identity, requests, None if is_done else output)

    def _record_skill_activation(self, name: str, output: str, identity: object) -> None:
        _, has_resources, resources = output.rpartition("<available_resources>")
        folder = _SKILLS_FOLDER.search(resources) if has_resources else None
        skill = LoadRequest(os.path.normpath(folder[1]) if folder else name, "own tool")
        self._slash_name = "-".join(name.split())
        self.add_loads(identity, [skill])
        self.expect_result(_ACTIVATION, identity, [skill])

    def _count_slash_command(self, prompt: str) -> None:
        """A slash command is logged first as the model's call, and then as the typed prompt."""
        if not prompt:
            return  # it is a call's result
        call = self.pending_calls.pop(_ACTIVATION)
        typed = _SLASH_COMMAND.match(prompt)
        if typed and typed["name"] == self._slash_name:
            load = self.make_load(call.requests[0].reference, "user")
            self.tally.replace(call.identity, load, self.time)


@lru_cache(maxsize=1)
def _map_transcript_folders_to_projects(registry: str, stamp: int) -> dict[str, str]:
    """Map the name of each transcript folder to its project, which on Windows is in lower case."""
    names = dict_at(AgentSettings().read(registry), "projects")
    return {str(name): spell_as_on_disk(folder) for folder, name in names.items()}
