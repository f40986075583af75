"""Parses Claude Code's transcripts, where a call and its result are in separate rows."""

import re

from sks.agents.claude_code import ClaudeCode
from sks.formats.values import dict_at, list_at, text_at, value_at
from sks.usage.transcripts import calls
from sks.usage.transcripts.calls import LoadRequest
from sks.usage.transcripts.reader import Kind, Row, TranscriptReader, get_message_texts

_SKILL_FOLDER_PREFIX = "Base directory for this skill: "
_ATTACHED = re.compile(r"(?<!\S)@(\S*SKILL\.md)")
_TYPED_COMMAND = re.compile(r"<bash-input>(.*)</bash-input>", re.DOTALL)
_RELEVANT_MARKERS = (b'"tool_use"', b"Base directory for", b"SKILL.md", b"<bash-input>")
_RESULT_MARKERS = (b'"tool_result"', b'"isMeta"', b"<command-name>")
_BOOKKEEPING = """
    attachment system summary progress queue-operation file-history-snapshot last-prompt mode
    permission-mode custom-title ai-title agent-name cost-state api-request api-request-route
    api-request-shape api-request-blob atis-latch call-started tools-used
""".split()


class ClaudeCodeReader(TranscriptReader):
    agent = ClaudeCode()
    other_homes = ("~/.claude*", "${XDG_CONFIG_HOME:-~/.config}/claude*")
    folders = ("projects",)
    file_pattern = r"[^/]*/(?:[^/]*|.*/subagents/(?:.*/)?agent-[^/]*)\.jsonl"
    _latest_launch = ""
    """The id of the latest successful call of the Skill tool."""

    def read_header_row(self, row: Row) -> Kind:
        self.conversation = text_at(row, "sessionId") or self.conversation
        self.folder = self.folder or text_at(row, "cwd")
        if row.get("type") in ("user", "assistant") and "content" in dict_at(row, "message"):
            return "reply" if row["type"] == "assistant" else "other"
        return "other" if row.get("type") in _BOOKKEEPING else "unknown"

    def is_relevant(self, line: bytes) -> bool:
        if self.pending_calls and any(marker in line for marker in _RESULT_MARKERS):
            return True
        return any(marker in line for marker in _RELEVANT_MARKERS)

    def count_loads_in_row(self, row: Row) -> None:
        if row.get("type") == "user" and row.get("isMeta"):
            self._count_invoked_skill(row)
            return
        if row.get("type") == "user" and not (
            row.get("isCompactSummary") or row.get("isSidechain")
        ):
            self._count_files_attached_to_prompt(row)
        for block in map(dict_at, list_at(row, "message", "content")):
            if row.get("type") == "assistant" and block.get("type") == "tool_use":
                call_id = text_at(block, "id")
                self.expect_result(
                    call_id, (call_id, self.time), self._find_load_requests(block, row)
                )
            elif row.get("type") == "user" and text_at(block, "tool_use_id") in self.pending_calls:
                self._count_loads_in_result(block, dict_at(row, "toolUseResult"))

    def _count_files_attached_to_prompt(self, row: Row) -> None:
        """Count the files that the user attached with `@PATH` or `!cat PATH`."""
        prompt = "\n".join(get_message_texts(value_at(row, "message", "content")))
        folder = text_at(row, "cwd") or self.folder
        if "<command-name>" in prompt:
            # The next skill text comes from the user's command.
            self.pending_calls.pop(self._latest_launch, None)
        requests = []
        for path in _ATTACHED.findall(prompt):
            requests += self.recognizer.find_loads_in_file_read(path, folder)
        if typed := _TYPED_COMMAND.match(prompt):
            self.record_mentions(typed[1], folder)
            if "SKILL.md" in prompt:
                requests += self.recognizer.find_loads_in_command_line(typed[1], folder)
        for request in requests:
            identity = text_at(row, "uuid"), self.time, request.reference
            self.tally.add(identity, self.make_load(request.reference, "user"), self.time)

    def _find_load_requests(self, call: Row, row: Row) -> list[LoadRequest]:
        tool, arguments = text_at(call, "name"), dict_at(call, "input")
        folder = text_at(row, "cwd") or self.folder
        self.record_mentions(arguments, folder)
        if tool == "Skill":
            return [LoadRequest(text_at(arguments, "skill").strip().removeprefix("/"), "own tool")]
        if tool == "Read":
            path = text_at(arguments, "file_path")
            return self.recognizer.find_loads_in_file_read(path, folder, arguments.get("offset"))
        if tool in ("Bash", "PowerShell"):
            return self.recognizer.find_loads_in_command_line(text_at(arguments, "command"), folder)
        return calls.find_loads_in_mcp_call(tool, arguments)

    def _count_loads_in_result(self, result: Row, details: Row) -> None:
        call = self.pending_calls.pop(result["tool_use_id"])
        if result.get("is_error") or details.get("success") is False:
            self.add_loads(
                call.identity, call.requests, "\n".join(get_message_texts(result.get("content")))
            )
        elif details.get("status") == "forked":  # its subagent's transcript has the skill too
            load = self.make_load(call.requests[0].reference, "model")
            self.tally.replace(text_at(details, "agentId"), load, self.time)
        else:
            self.add_loads(call.identity, call.requests)
            if call.requests[0].kind == "own tool":
                self._latest_launch = result["tool_use_id"]
                # The skill's folder is still to come.
                self.pending_calls[self._latest_launch] = call

    def _count_invoked_skill(self, row: Row) -> None:
        """Handle the row that gives the model the text of a skill that was just invoked."""
        call_id = text_at(row, "sourceToolUseID")
        call = self.pending_calls.pop(call_id or self._latest_launch, None)
        texts = get_message_texts(value_at(row, "message", "content"))
        for text in filter(lambda text: text.startswith(_SKILL_FOLDER_PREFIX), texts):
            folder = text.removeprefix(_SKILL_FOLDER_PREFIX).partition("\n")[0].strip()
            if call:
                self.tally.replace(call.identity, self.make_load(folder, "model"), self.time)
            elif call_id:
                return  # a repeat of a row that was already counted
            elif row.get("isSidechain") and not row.get("parentUuid"):  # the skill has a subagent
                self.tally.add(text_at(row, "agentId"), self.make_load(folder, "user"), self.time)
            else:  # a subagent's definition may name skills for it to start with
                load = self.make_load(folder, "model" if row.get("isSidechain") else "user")
                self.tally.add((text_at(row, "uuid"), self.time, folder), load, self.time)
