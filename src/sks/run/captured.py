"""Runs a command for a program or a model, capturing a limited amount of its output."""

import asyncio
import os
import subprocess
from contextlib import closing, suppress
from typing import Any, NamedTuple

from sks.agent_view.agent_library import AgentLibrary
from sks.agent_view.skill_ids import SkillIds, read_for_model
from sks.base import programs, textfile
from sks.base.platforms import IS_WINDOWS
from sks.run import command
from sks.run.foreground import TIMED_OUT, start_error
from sks.run.prepare import refuse_shadowing
from sks.run.watcher import Watcher, kill_process_tree
from sks.skills.document import SkillDocument
from sks.skills.skill import Skill
from sks.usage import loads_via_sks

MAX_OUTPUT = 30_000
_MAX_PER_STREAM = MAX_OUTPUT // 2
_KEPT_START = _MAX_PER_STREAM // 2
_GRACE_SECONDS = 2
_STDOUT = 1

_SAFE_VARIABLES = """
    PATH HOME USER LOGNAME SHELL TERM COLORTERM NO_COLOR TZ TMPDIR TEMP TMP
    LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
""".split()
_SAFE_WINDOWS_VARIABLES = """
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA OS PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA
    PROGRAMFILES PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR
""".split()

DEFAULT_SECONDS = 60
MAX_SECONDS = 600


class CapturedRun(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool


def run_as_user(argv: list[str], timeout: float | None) -> CapturedRun:
    """Run a command with the user's working folder, environment and stdin."""
    return asyncio.run(run_captured(argv, os.curdir, timeout, dict(os.environ), stdin=None))


async def run_captured(
    argv: list[str],
    folder: str,
    timeout: float | None,
    env: dict[str, str],
    stdin: int | None = subprocess.DEVNULL,
) -> CapturedRun:
    """Run a command, and kill all its processes afterwards, even if `sks` itself is killed."""
    with closing(Watcher()) as watcher:
        try:
            argv, env = programs.resolve_command(argv, env, folder)
            transport, output = await asyncio.get_running_loop().subprocess_exec(
                _Collector, *argv, cwd=folder, env=env, stdin=stdin, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise start_error(argv[0], error) from None
        try:
            watcher.watch(transport.get_pid())
            timed_out = not await _wait_for(timeout, output.exited)
        finally:
            kill_process_tree(transport.get_pid())
            with closing(transport):
                await _wait_for(_GRACE_SECONDS, output.closed)
    own_code = transport.get_returncode() or 0
    return CapturedRun(
        exit_code=TIMED_OUT if timed_out else own_code,
        stdout=output.stdout.text(),
        stderr=output.stderr.text(),
        timed_out=timed_out,
        truncated=bool(output.stdout.dropped or output.stderr.dropped),
    )


class _HeadAndTail:
    """Keeps the start and the end of one stream."""

    def __init__(self) -> None:
        self.dropped = 0
        self._kept = bytearray()

    def add(self, data: bytes) -> None:
        self._kept += data
        excess = len(self._kept) - _MAX_PER_STREAM
        if excess > 0:
            del self._kept[_KEPT_START : _KEPT_START + excess]
            self.dropped += excess

    def text(self) -> str:
        kept = bytes(self._kept)
        if self.dropped:
            note = f"\n[… {self.dropped:,} bytes cut …]\n".encode()
            kept = kept[:_KEPT_START] + note + kept[_KEPT_START:]
        return textfile.decode(kept)


class _Collector(asyncio.SubprocessProtocol):
    """Collects a command's output, and signals when it exits and when its pipes close."""

    def __init__(self) -> None:
        self.stdout = _HeadAndTail()
        self.stderr = _HeadAndTail()
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        excerpt = self.stdout if fd == _STDOUT else self.stderr
        excerpt.add(data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def _wait_for(seconds: float | None, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def build_env_for_model(pass_env: list[str]) -> dict[str, str]:
    """Return the safe environment variables, plus those in the `pass_env` setting."""
    names = _SAFE_VARIABLES + pass_env
    if IS_WINDOWS:
        names += _SAFE_WINDOWS_VARIABLES
    return {name: os.environ[name] for name in names if name in os.environ}


def build_skill_env(skill: Skill) -> dict[str, str]:
    """Return the variables that hold a skill's folder. Claude Code skills use the second."""
    folder = skill.folder or os.path.dirname(skill.path)
    return {"SKILL_DIR": folder, "CLAUDE_SKILL_DIR": folder}


async def run_for_model(
    library: AgentLibrary, skill_id: str, given: dict[str, Any], timeout: float
) -> CapturedRun:
    """Run a skill in the project's folder, with only the variables that a model may see."""
    document = await asyncio.to_thread(resolve_for_model, library, skill_id)
    argv = await asyncio.to_thread(
        command.build_command, document, given, [], library.project, by_model=True
    )
    env = build_env_for_model(library.config().pass_env) | build_skill_env(document.skill)
    return await run_captured(argv, library.project, timeout, env)


def resolve_for_model(library: AgentLibrary, skill_id: str) -> SkillDocument:
    """Look up the skill that a model asked to run, and record the load."""
    ids = SkillIds(library)
    document = read_for_model(library, skill_id)
    chosen_by_id = skill_id == ids.get_id(document.skill)
    refuse_shadowing(library, document.skill, chosen_by_id=chosen_by_id)
    loads_via_sks.record_load(document.skill.name)
    return document
