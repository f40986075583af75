"""The models that can write triggers: one at `ask`'s endpoint, or the user's Claude Code."""

import asyncio
import os
import shutil
import subprocess
from tempfile import TemporaryFile
from typing import IO, Protocol

from sks.base import files, textfile
from sks.base.display import one_line
from sks.base.errors import SksError, UsageError
from sks.operations.triggers.prompt import MAX_REPLY_CHARACTERS
from sks.skills.config import Config

_REPLY_SECONDS = 600
_MAX_COMPLAINT = 400
_OR_CLAUDE_CODE = "Or pass --with claude-code."
_WITHOUT_TOOLS = ("--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence")


class Model(Protocol):
    destination: str
    """Tells the user where the skills' text goes."""

    def answer(self, instructions: str, data: str) -> str: ...

    def close(self) -> None: ...


def choose(config: Config, agent: str | None, model: str | None, api_base: str | None) -> Model:
    """Return the agent that is named, or else the endpoint. Nothing is sent yet."""
    if agent is None:
        return _AtEndpoint(config, model, api_base)
    if agent != "claude-code":
        raise UsageError(f"--with takes only claude-code, not {agent!r}.", "unknown_agent")
    if api_base:
        raise UsageError("Pass either --with or --api-base.")
    return _ClaudeCode(model)


class _AtEndpoint:
    def __init__(self, config: Config, model: str | None, api_base: str | None) -> None:
        try:
            from sks.operations.ask.endpoint import Endpoint

            self._endpoint = Endpoint(config, model, api_base, earlier=None)
        except SksError as error:
            raise type(error)(f"{error} {_OR_CLAUDE_CODE}", error.code) from None
        self._runner = asyncio.Runner()
        address = self._endpoint.client.base_url.netloc.decode()
        self.destination = f"{self._endpoint.model} at {address}"

    def answer(self, instructions: str, data: str) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        try:
            reply = self._runner.run(
                asyncio.wait_for(self._endpoint.decide(messages), _REPLY_SECONDS)
            )
        except TimeoutError:
            raise _too_slow() from None
        return self._endpoint.scrub(str(reply))

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._endpoint.close())


class _ClaudeCode:
    def __init__(self, model: str | None) -> None:
        program = shutil.which("claude")
        # A relative path leads into the working folder, where the project could supply the program.
        if program is None or not os.path.isabs(program):
            message = "Claude Code's `claude` is in none of the absolute folders on PATH."
            raise SksError(message, "not_runnable")
        self._command = [program, "-p", *_WITHOUT_TOOLS]
        self.destination = "Claude Code"
        if model:
            self._command.append(f"--model={model}")
            self.destination = f"{model} through Claude Code"

    def answer(self, instructions: str, data: str) -> str:
        with TemporaryFile() as stdout, TemporaryFile() as stderr:
            exit_code = self._run(f"{instructions}\n\n{data}\n", stdout, stderr)
            reply, complaint = _start_of(stdout), _start_of(stderr)
        if exit_code:
            cause = one_line(f"{reply} {complaint}")[:_MAX_COMPLAINT] or "it gave no reason"
            raise SksError(f"Claude Code exited with {exit_code}: {cause}", "model_error")
        return reply

    def close(self) -> None:
        """Do nothing, since each answer had a process of its own."""

    def _run(self, prompt: str, stdout: IO[bytes], stderr: IO[bytes]) -> int:
        """Run the program in an empty folder, where no project's settings reach it."""
        folder = files.private_folder("empty")
        try:
            return subprocess.run(
                self._command,
                input=prompt.encode(),
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=os.environ | {"PWD": folder},
                timeout=_REPLY_SECONDS,
            ).returncode
        except subprocess.TimeoutExpired:
            raise _too_slow() from None
        except OSError as error:
            message = f"Can't start {self._command[0]}: {error.strerror}."
            raise SksError(message, "not_runnable") from None


def _start_of(output: IO[bytes]) -> str:
    output.seek(0)
    return textfile.decode(output.read(MAX_REPLY_CHARACTERS))


def _too_slow() -> SksError:
    return SksError(f"The model took over {_REPLY_SECONDS} s to reply.", "timeout")
