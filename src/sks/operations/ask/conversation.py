"""Chooses a skill, then goes back and forth between the model and its tools."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sks.base.errors import SksError, UsageError
from sks.library import Library
from sks.operations.ask import toolbox
from sks.operations.ask.endpoint import Endpoint
from sks.operations.ask.history import Run
from sks.operations.ask.toolbox import Toolbox
from sks.operations.run.choice import refuse_shadow
from sks.skills.document import Document
from sks.skills.skill import Skill

SHORTLIST = 8
_MAX_SKILL_CHARACTERS = 100_000
_MAX_CALLS_AT_ONCE = 20


@dataclass
class Person:
    """The user, as a conversation sees them."""

    write: Callable[[str], None]
    """Takes the answer, piece by piece."""
    notice: Callable[[str], None]
    approve: Callable[[], bool]


async def choose(library: Library, endpoint: Endpoint, request: str) -> Skill | None:
    """Search shortlists, so the prompt does not grow with the library."""
    hits = library.search(request[:16_000], SHORTLIST)
    skills = {hit.skill.name[:100].casefold(): hit.skill for hit in reversed(hits)}
    if not skills:
        return None
    listed = [
        {"name": it.name[:100], "description": it.description[:400]}
        for it in reversed(skills.values())
    ]
    task = "Choose the one skill that suits the request. Reply with just its name, or with none."
    answer = await endpoint.decide(
        [
            {
                "role": "system",
                "content": f"{task} The skills, as JSON:\n{json.dumps(listed, ensure_ascii=False)}",
            },
            {"role": "user", "content": request},
        ]
    )
    answer = answer.rpartition("</think>")[2].strip(" \n`'\".*").casefold()
    named = [it for it in skills if re.search(rf"(?<![\w-]){re.escape(it)}(?![\w-])", answer)]
    if answer not in skills and (answer.startswith("none") or not named):
        return None
    skill = skills.get(answer) or skills[max(named, key=len)]
    refuse_shadow(library, skill)
    return skill


def briefing(document: Document | None) -> str:
    lines = [
        f"Carry out the user's request, with the tools if need be. The user is in {os.getcwd()}."
    ]
    if document:
        skill = document.skill
        lines.append(f"Follow the skill {skill.name}, from {skill.path}: {skill.description}")
        if skill.folder:
            lines.append(
                f"Commands start in {skill.folder}, so give the user's files by absolute path."
            )
        text = document.body if document.is_markdown else document.text
        cut = "\n[The rest was cut. Read it from the file.]" * (len(text) > _MAX_SKILL_CHARACTERS)
        lines.append(f"\n{text[:_MAX_SKILL_CHARACTERS].strip()}{cut}")
    return "\n".join(lines)


@dataclass
class Conversation:
    endpoint: Endpoint
    tools: Toolbox
    run: Run
    person: Person
    max_steps: int

    async def turn(self, request: str) -> None:
        """Answer one request. Without one, go on from where the run stopped."""
        self.run.answer_open_calls()
        if request:
            self.run.add({"role": "user", "content": request})
        for _ in range(self.max_steps):
            await self.tools.gateway.mounts.refresh()
            message = await self.endpoint.reply(
                self._messages(), self.tools.definitions(), self.person.write
            )
            self.run.add(message)
            if message["content"] and not message["content"].endswith("\n"):
                self.person.write("\n")
            if "tool_calls" not in message:
                if (reason := self.endpoint.finish_reason) in ("length", "content_filter"):
                    raise SksError(f"The endpoint cut the answer short ({reason}).", "model_error")
                return
            for number, call in enumerate(message["tool_calls"]):
                too_many = f"Error: at most {_MAX_CALLS_AT_ONCE} calls are run at once."
                result = (
                    await self._perform(**call["function"])
                    if number < _MAX_CALLS_AT_ONCE
                    else too_many
                )
                self.run.add(
                    {
                        "role": "tool",
                        "tool_call_id": call["id"],
                        "content": self.endpoint.scrub(result),
                    }
                )
        raise SksError(
            f"The model had not finished after {self.max_steps} steps. See --max-steps.",
            "model_error",
        )

    async def _perform(self, name: str, arguments: str) -> str:
        """Whatever goes wrong becomes the reply, so that the model can recover."""
        try:
            by_name = self.tools.by_name()
            if name not in by_name:
                raise UsageError(f"There is no tool {name!r}. There are: {', '.join(by_name)}.")
            given = _parsed(arguments)
            by_name[name].check(given)
            # JSON on one line: what the user approves can't hide behind line ends or escapes.
            self.person.notice(f"→ {name} {json.dumps(given, ensure_ascii=False)}")
            if not self.person.approve():
                raise SksError(
                    "The user denied this call. Do without it, or say what you need.", "model_error"
                )
            return toolbox.as_text(await by_name[name].call(given))
        except SksError as error:
            self.person.notice(f"✗ {name}: {error}")
            return f"Error: {error}"

    def _messages(self) -> list[dict[str, Any]]:
        """Servers that parse earlier calls refuse a conversation that holds invalid JSON."""

        def mended(call: dict[str, Any]) -> dict[str, Any]:
            try:
                arguments = json.dumps(_parsed(call["function"]["arguments"]), ensure_ascii=False)
            except UsageError:
                arguments = "{}"
            return call | {"function": call["function"] | {"arguments": arguments}}

        return [
            it | {"tool_calls": list(map(mended, it["tool_calls"]))} if "tool_calls" in it else it
            for it in self.run.messages
        ]


def _parsed(arguments: str) -> dict[str, Any]:
    bare = re.sub(r"\A```\w*|```\Z", "", arguments.strip()).strip()
    try:
        given = json.loads(bare or "{}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The arguments are invalid JSON ({error}): {bare[:200]}") from None
    if not isinstance(given, dict):
        raise UsageError("The arguments must be a JSON object.")
    return given
