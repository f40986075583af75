"""Runs a command for a program or a model to read: its output is kept, within a bound."""

import asyncio
import os
import subprocess
import sys
from contextlib import closing, suppress
from typing import Any, NamedTuple

from sks.base import programs, textfile
from sks.library import Library, own_loads
from sks.library.lookup import Ids
from sks.run import command
from sks.run.attached import TIMED_OUT, cannot_start
from sks.run.prepare import refuse_shadow
from sks.run.watcher import Watcher, end_command
from sks.skills.document import Document
from sks.skills.skill import Skill

MAX_OUTPUT = 30_000
_MAX_PER_STREAM = MAX_OUTPUT // 2
_KEPT_START = _MAX_PER_STREAM // 2
_GRACE_SECONDS = 2
_STDOUT = 1

_ORDINARY = """
    PATH HOME USER LOGNAME SHELL TERM COLORTERM NO_COLOR TZ TMPDIR TEMP TMP
    LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
""".split()
_ON_WINDOWS = """
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA OS PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA
    PROGRAMFILES PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR
""".split()

DEFAULT_SECONDS = 60
MAX_SECONDS = 600


class Captured(NamedTuple):
    """How a command ended, and what it printed."""

    exit_code: int
    stdout: str
    stderr: str
    timed_out: bool
    truncated: bool


def run_as_user(words: list[str], timeout: float | None) -> Captured:
    """Run a command with the user's own folder, environment and standard input."""
    return asyncio.run(run(words, os.curdir, timeout, dict(os.environ), stdin=None))


async def run(
    words: list[str],
    folder: str,
    timeout: float | None,
    env: dict[str, str],
    stdin: int | None = subprocess.DEVNULL,
) -> Captured:
    """Run a command, and leave nothing of it running, even if cancelled or if `sks` is killed."""
    with closing(Watcher()) as watcher:
        try:
            words, env = programs.prepare(words, env, folder)
            transport, output = await asyncio.get_running_loop().subprocess_exec(
                _Collector, *words, cwd=folder, env=env, stdin=stdin, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise cannot_start(words[0], error) from None
        try:
            watcher.watch(transport.get_pid())
            timed_out = not await _happens_within(timeout, output.exited)
        finally:
            end_command(transport.get_pid())
            with closing(transport):
                await _happens_within(_GRACE_SECONDS, output.closed)
    own_code = transport.get_returncode() or 0
    return Captured(
        exit_code=TIMED_OUT if timed_out else own_code,
        stdout=output.stdout.text(),
        stderr=output.stderr.text(),
        timed_out=timed_out,
        truncated=bool(output.stdout.dropped or output.stderr.dropped),
    )


class _Excerpt:
    """The start and the end of one stream."""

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
    """Receives a command's output, and tells when it has exited and when its pipes have closed."""

    def __init__(self) -> None:
        self.stdout = _Excerpt()
        self.stderr = _Excerpt()
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        excerpt = self.stdout if fd == _STDOUT else self.stderr
        excerpt.add(data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def _happens_within(seconds: float | None, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def variables_for_model(pass_env: list[str]) -> dict[str, str]:
    """Return the ordinary variables, and those that the user names in the `pass_env` setting."""
    names = _ORDINARY + pass_env
    if sys.platform == "win32":
        names += _ON_WINDOWS
    return {name: os.environ[name] for name in names if name in os.environ}


def variables_about(skill: Skill) -> dict[str, str]:
    """Return the variables that name a skill's folder. Skills for Claude Code use the second."""
    folder = skill.folder or os.path.dirname(skill.path)
    return {"SKILL_DIR": folder, "CLAUDE_SKILL_DIR": folder}


async def run_for_model(
    library: Library, skill_id: str, given: dict[str, Any], timeout: float
) -> Captured:
    """Run the skill in the project's folder, with only the variables that a model may see."""
    document = await asyncio.to_thread(chosen_by_model, library, skill_id)
    words = await asyncio.to_thread(
        command.build, document, given, [], library.project, by_model=True
    )
    env = variables_for_model(library.config().pass_env) | variables_about(document.skill)
    return await run(words, library.project, timeout, env)


def chosen_by_model(library: Library, skill_id: str) -> Document:
    """Return the skill that a model has named, by its id or its name."""
    ids = Ids(library)
    document = ids.document(skill_id)
    chosen_by_id = skill_id == ids.of(document.skill)
    refuse_shadow(library, document.skill, chosen_by_id=chosen_by_id)
    own_loads.record(document.skill.name)
    return document
