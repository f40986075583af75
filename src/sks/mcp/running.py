"""The tool that runs script skills. It exists only with `--allow-run`."""

from typing import Annotated, Any

from pydantic import Field

from sks.library import Library
from sks.mcp.replies import Reply
from sks.operations.run import by_model


class Ran(Reply):
    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool


class RunningTools:
    def __init__(self, library: Library) -> None:
        self.library = library

    async def run_skill(
        self,
        skill_id: str,
        args: dict[str, Any] | None = None,
        timeout: Annotated[float, Field(gt=0, le=by_model.MAX_SECONDS)] = by_model.DEFAULT_SECONDS,
    ) -> Ran:
        """Run a script skill in the project's folder, with the args that its header declares."""
        outcome = await by_model.run(self.library, skill_id, args or {}, timeout)
        fields = outcome._asdict()
        if outcome.timed_out:
            message = f"It was stopped after {timeout:g} s."
            return Ran(ok=False, error="timeout", message=message, **fields)
        if outcome.exit_code:
            return Ran(ok=False, error="exit_code", message="It failed; see stderr.", **fields)
        return Ran(**fields)
