"""The tool that runs script skills. It exists only with `--allow-run`."""

import asyncio
from typing import Annotated, Any

from pydantic import Field

from sks.library import Library
from sks.library.ids import Ids
from sks.mcp.replies import Reply
from sks.operations.run import choice, command, environment, process


class Ran(Reply):
    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool


class Running:
    def __init__(self, library: Library) -> None:
        self.library = library

    async def run_skill(
        self,
        skill_id: str,
        args: dict[str, Any] | None = None,
        timeout: Annotated[float, Field(gt=0, le=600)] = 60,
    ) -> Ran:
        """Run a script skill in the project's folder, with the args that its header declares."""

        def prepare() -> list[str]:
            ids = Ids(self.library)
            document = ids.document(skill_id)
            by_id = skill_id == ids.of(document.skill)
            choice.refuse_shadow(self.library, document.skill, chosen_by_id=by_id)
            return command.build(document, args or {}, [])

        words = await asyncio.to_thread(prepare)
        env = environment.for_model(self.library.config().pass_env)
        done = await process.captured(words, self.library.project, timeout, env)
        ran = Ran(**done._asdict())
        if done.exit_code:
            ran.ok, ran.error = False, "timeout" if done.timed_out else "exit_code"
            ran.message = (
                f"It was stopped after {timeout:g} s."
                if done.timed_out
                else "It failed; see stderr."
            )
        return ran
