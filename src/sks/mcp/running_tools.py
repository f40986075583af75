"""The `run_skill` MCP tool, which exists only with `--allow-run`."""

from typing import Annotated, Any

from pydantic import Field

from sks.agent_view.agent_library import AgentLibrary
from sks.mcp.replies import (
    Reply,
)
from sks.run.captured import DEFAULT_SECONDS, MAX_SECONDS, run_for_model


class RunReply(Reply):
    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool


class RunningTools:
    def __init__(self, library: AgentLibrary) -> None:
        self.library = library

    async def run_skill(
        self,
        skill_id: str,
        args: dict[str, Any] | None = None,
        timeout: Annotated[float, Field(gt=0, le=MAX_SECONDS)] = DEFAULT_SECONDS,
    ) -> RunReply:
        """Run a script skill in the project's folder, with the args that its header declares."""
        outcome = await run_for_model(self.library, skill_id, args or {}, timeout)
        fields = outcome._asdict()
        if outcome.timed_out:
            message = f"It was stopped after {timeout:g} s."
            return RunReply(ok=False, error="timeout", message=message, **fields)
        if outcome.exit_code:
            return RunReply(ok=False, error="exit_code", message="It failed; see stderr.", **fields)
        return RunReply(**fields)
