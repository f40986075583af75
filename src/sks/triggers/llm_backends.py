"""The models that generate triggers: an OpenAI-compatible endpoint, or the user's Claude Code."""

import asyncio
import os
import subprocess
from tempfile import TemporaryFile
from typing import IO, Protocol

from sks.base import files, programs, textfile
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.text import to_single_line
from sks.config.settings import Config
from sks.triggers.prompt import MAX_REPLY_CHARACTERS

_REPLY_SECONDS = 600
_MAX_ERROR_LENGTH = 400
_WITHOUT_TOOLS = ("--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence")


class TriggerModel(Protocol):
    destination: str
    """Tells the user where the skills' text is sent."""

    def answer(self, instructions: str, data: str) -> str: ...

    def close(self) -> None: ...


def choose_model(
    config: Config, agent: str | None, model: str | None, api_base: str | None
) -> TriggerModel:
    """Return the named agent, or else the endpoint. Nothing is sent yet."""
    if agent is None:
        return _EndpointModel(config, model, api_base)
    if agent != "claude-code":
        raise UsageError(
            Message("--with takes only claude-code, not {agent!r}.", agent=agent), "unknown_agent"
        )
    if api_base:
        raise UsageError(Message("Pass either --with or --api-base."))
    return _ClaudeCodeModel(model)


class _EndpointModel:
    def __init__(self, config: Config, model: str | None, api_base: str | None) -> None:
        try:
            from sks.llm.endpoint import Endpoint

            self._endpoint = Endpoint(config, model, api_base, earlier=None)
        except SksError as error:
            raise type(error)(
                Message("{error} Or pass --with claude-code.", error=error), error.code
            ) from None
        self._runner = asyncio.Runner()
        address = self._endpoint.client.base_url.netloc.decode()
        self.destination = f"{self._endpoint.model} at {address}"

    def answer(self, instructions: str, data: str) -> str:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        try:
            reply = self._runner.run(
                asyncio.wait_for(self._endpoint.complete(messages), _REPLY_SECONDS)
            )
        except TimeoutError:
            raise _timeout_error() from None
        return self._endpoint.redact(str(reply))

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._endpoint.close())


class _ClaudeCodeModel:
    def __init__(self, model: str | None) -> None:
        program = programs.which("claude")
        if program is None:
            message = Message("Claude Code's `claude` command is not on PATH.")
            raise SksError(message, "not_runnable")
        self._command = [program, "-p", *_WITHOUT_TOOLS]
        self.destination = "Claude Code"
        if model:
            self._command.append(f"--model={model}")
            self.destination = f"{model} through Claude Code"

    def answer(self, instructions: str, data: str) -> str:
        with TemporaryFile() as stdout, TemporaryFile() as stderr:
            exit_code = self._run_claude_code(f"{instructions}\n\n{data}\n", stdout, stderr)
            reply, errors = _read_start(stdout), _read_start(stderr)
        if exit_code:
            cause = to_single_line(f"{reply} {errors}")[:_MAX_ERROR_LENGTH] or "it gave no reason"
            raise SksError(
                Message(
                    "Claude Code exited with {exit_code}: {cause}", exit_code=exit_code, cause=cause
                ),
                "model_error",
            )
        return reply

    def close(self) -> None:
        """Nothing to close, since each answer has its own process."""

    def _run_claude_code(self, prompt: str, stdout: IO[bytes], stderr: IO[bytes]) -> int:
        """Run it in an empty folder, so that no project's settings apply."""
        folder = files.make_data_folder("empty")
        try:
            return programs.run(
                self._command,
                input=prompt.encode(),
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=os.environ | {"PWD": folder},
                timeout=_REPLY_SECONDS,
            ).returncode
        except subprocess.TimeoutExpired:
            raise _timeout_error() from None
        except OSError as error:
            message = Message(
                "Can't start {command}: {reason}.", command=self._command[0], reason=error.strerror
            )
            raise SksError(message, "not_runnable") from None


def _read_start(output: IO[bytes]) -> str:
    output.seek(0)
    return textfile.decode(output.read(MAX_REPLY_CHARACTERS))


def _timeout_error() -> SksError:
    return SksError(
        Message("The model took over {reply_seconds} s to reply.", reply_seconds=_REPLY_SECONDS),
        "timeout",
    )
