"""Claude Code's transcripts. A call and its result are in separate rows."""

import re

from sks.agents.claude_code import ClaudeCode
from sks.formats.values import list_at, table_at, text_at, value_at
from sks.usage.transcripts import calls
from sks.usage.transcripts.calls import Request
from sks.usage.transcripts.reader import Kind, Reader, Row, texts_in

_BEFORE_FOLDER = "Base directory for this skill: "
_ATTACHED = re.compile(r"(?<!\S)@(\S*SKILL\.md)")
_TYPED_COMMAND = re.compile(r"<bash-input>(.*)</bash-input>", re.DOTALL)
_SIGNS = (b'"tool_use"', b"Base directory for", b"SKILL.md", b"<bash-input>")
_AFTER_A_CALL = (b'"tool_result"', b'"isMeta"', b"<command-name>")
_BOOKKEEPING = """
    attachment system summary progress queue-operation file-history-snapshot last-prompt mode
    permission-mode custom-title ai-title agent-name cost-state api-request api-request-route
    api-request-shape api-request-blob atis-latch call-started tools-used
""".split()


class ClaudeCodeReader(Reader):
    agent = ClaudeCode()
    other_homes = ("~/.claude*", "${XDG_CONFIG_HOME:-~/.config}/claude*")
    folders = ("projects",)
    file_pattern = r"[^/]*/(?:[^/]*|.*/subagents/(?:.*/)?agent-[^/]*)\.jsonl"
    _latest_launch = ""
    """The id of the latest call of the Skill tool that succeeded."""

    def introduce(self, row: Row) -> Kind:
        self.conversation = text_at(row, "sessionId") or self.conversation
        self.folder = self.folder or text_at(row, "cwd")
        if row.get("type") in ("user", "assistant") and "content" in table_at(row, "message"):
            return "reply" if row["type"] == "assistant" else "other"
        return "other" if row.get("type") in _BOOKKEEPING else "unknown"

    def may_matter(self, line: bytes) -> bool:
        if self.waiting and any(sign in line for sign in _AFTER_A_CALL):
            return True
        return any(sign in line for sign in _SIGNS)

    def take(self, row: Row) -> None:
        if row.get("type") == "user" and row.get("isMeta"):
            self._take_skills_text(row)
            return
        if row.get("type") == "user" and not (
            row.get("isCompactSummary") or row.get("isSidechain")
        ):
            self._take_prompt(row)
        for block in map(table_at, list_at(row, "message", "content")):
            if row.get("type") == "assistant" and block.get("type") == "tool_use":
                call_id = text_at(block, "id")
                self.expect(call_id, (call_id, self.time), self._requests(block, row))
            elif row.get("type") == "user" and text_at(block, "tool_use_id") in self.waiting:
                self._take_result(block, table_at(row, "toolUseResult"))

    def _take_prompt(self, row: Row) -> None:
        """Count the files that the user put before the model, with `@PATH` or `!cat PATH`."""
        prompt = "\n".join(texts_in(value_at(row, "message", "content")))
        folder = text_at(row, "cwd") or self.folder
        if "<command-name>" in prompt:
            self.waiting.pop(self._latest_launch, None)  # the next skill's text is the user's
        requests = []
        for path in _ATTACHED.findall(prompt):
            requests += self.recogniser.of_reading(path, folder)
        if typed := _TYPED_COMMAND.match(prompt):
            self.note_mentions(typed[1], folder)
            if "SKILL.md" in prompt:
                requests += self.recogniser.of_command(typed[1], folder)
        for request in requests:
            identity = text_at(row, "uuid"), self.time, request.reference
            self.tally.add(identity, self.load_of(request.reference, "user"), self.time)

    def _requests(self, call: Row, row: Row) -> list[Request]:
        tool, arguments = text_at(call, "name"), table_at(call, "input")
        folder = text_at(row, "cwd") or self.folder
        self.note_mentions(arguments, folder)
        if tool == "Skill":
            return [Request(text_at(arguments, "skill").strip().removeprefix("/"), "own tool")]
        if tool == "Read":
            path = text_at(arguments, "file_path")
            return self.recogniser.of_reading(path, folder, arguments.get("offset"))
        if tool in ("Bash", "PowerShell"):
            return self.recogniser.of_command(text_at(arguments, "command"), folder)
        return calls.of_mcp_tool(tool, arguments)

    def _take_result(self, result: Row, details: Row) -> None:
        call = self.waiting.pop(result["tool_use_id"])
        if result.get("is_error") or details.get("success") is False:
            self.add_loads(call.identity, call.requests, "\n".join(texts_in(result.get("content"))))
        elif details.get("status") == "forked":  # its subagent's transcript has the skill too
            load = self.load_of(call.requests[0].reference, "model")
            self.tally.correct(text_at(details, "agentId"), load, self.time)
        else:
            self.add_loads(call.identity, call.requests)
            if call.requests[0].kind == "own tool":
                self._latest_launch = result["tool_use_id"]
                self.waiting[self._latest_launch] = call  # the skill's folder is still to come

    def _take_skills_text(self, row: Row) -> None:
        """Take the row in which the model gets a skill that it, or the user, has just named."""
        call_id = text_at(row, "sourceToolUseID")
        call = self.waiting.pop(call_id or self._latest_launch, None)
        texts = texts_in(value_at(row, "message", "content"))
        for text in filter(lambda text: text.startswith(_BEFORE_FOLDER), texts):
            folder = text.removeprefix(_BEFORE_FOLDER).partition("\n")[0].strip()
            if call:
                self.tally.correct(call.identity, self.load_of(folder, "model"), self.time)
            elif call_id:
                return  # it repeats a row that is counted
            elif row.get("isSidechain") and not row.get("parentUuid"):  # the skill has a subagent
                self.tally.add(text_at(row, "agentId"), self.load_of(folder, "user"), self.time)
            else:  # a subagent's definition may name skills for it to start with
                load = self.load_of(folder, "model" if row.get("isSidechain") else "user")
                self.tally.add((text_at(row, "uuid"), self.time, folder), load, self.time)
