"""The commands on the fast path. Both `fast_parser` and Typer call these functions."""

from __future__ import annotations

import _thread
import os
import sys
import time

from sks import __version__
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.text import pluralize
from sks.cli import streams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.browse.show import SkillReader

DEADLINE_SECONDS = 3.5
MAX_EVENT_BYTES = 64 << 20


def search(
    words: list[str],
    *,
    limit: int | None = None,
    tags: list[str] | None = None,
    disabled: bool = False,
    body: bool = False,
    explain: bool = False,
    semantic: bool | None = None,
    agent: str | None = None,
    as_json: bool = False,
) -> int:
    hits = streams.open_library(agent).search(
        _join_or_read_stdin(words),
        limit,
        tags=tags or (),
        disabled=disabled,
        body=body,
        judged=True,
        explain=explain,
        semantic=semantic,
    )
    streams.print_json(
        [hit.record_with_explanation() if explain else hit.skill.record() for hit in hits],
        compact=as_json,
    )
    return 0


def suggest(
    words: list[str],
    *,
    explain: bool = False,
    semantic: bool | None = None,
    agent: str | None = None,
    as_json: bool = False,
) -> int:
    prompt = _join_or_read_stdin(words)
    library = streams.open_library(agent)
    if not explain:
        streams.print_json(
            [hit.record_with_confidence() for hit in library.suggest(prompt, semantic=semantic)],
            as_json,
        )
        return 0
    from sks.hook.preview import SuggestionPreview

    preview = SuggestionPreview(library, prompt, semantic)
    streams.print_json(
        [hit.record_with_explanation() for hit in preview.suggested], compact=as_json
    )
    for hit in preview.near_misses:
        reason = (
            "Only three are suggested"
            if hit.meets_threshold
            else f"The threshold is {hit.threshold:g}"
        )
        streams.notice(f"Near miss: {hit.skill.name}, with {hit.describe_confidence()}. {reason}.")
    for name, reason in preview.unavailable.items():
        streams.notice(f"The request names {name}, but {reason}.")
    if not (preview.suggested or preview.near_misses or preview.unavailable):
        streams.notice(
            "No skill shares a word with the request. To add one, use `sks triggers add`."
        )
    return 0


def list_skills(*, tags: list[str] | None = None, as_json: bool = False) -> int:
    streams.print_json(streams.open_library().skills(tags or ()), compact=as_json)
    return 0


def show(
    name: str,
    *,
    section: str = "full",
    max_lines: int | None = None,
    file: str | None = None,
    agent: str | None = None,
    as_json: bool = False,
) -> int:
    from sks.browse.show import Excerpt, open_by_name_or_path
    from sks.usage import loads_via_sks

    require_section_or_file(section, file)
    library = streams.open_library(agent)
    reader = open_by_name_or_path(library, name)
    loads_via_sks.record_load(reader.skill.name)
    if as_json:
        excerpt = Excerpt(read_part(reader, section, file), max_lines)
        streams.print_json(
            reader.record(file or section, excerpt, library.locations(reader.skill)), compact=True
        )
    else:
        print_part(reader, section, file, max_lines)
        if reader.skill.folder and file is None:
            streams.notice(
                f"Skill folder (for relative paths and CLAUDE_SKILL_DIR): {reader.skill.folder}"
            )
    return 0


def require_section_or_file(section: str, file: str | None) -> None:
    if file is not None and section != "full":
        raise UsageError(Message("--section can't be used with --file."))


def read_part(reader: SkillReader, section: str, file: str | None) -> str:
    return reader.section(section) if file is None else reader.read_file_text(file)


def print_part(reader: SkillReader, section: str, file: str | None, max_lines: int | None) -> None:
    """Print a section or a file. A whole file written to a pipe keeps its exact bytes."""
    from sks.browse.show import Excerpt

    if file is not None and not max_lines and not sys.stdout.isatty():
        sys.stdout.buffer.write(reader.read_file_bytes(file))
        return
    excerpt = Excerpt(read_part(reader, section, file), max_lines)
    streams.print_text(excerpt.text.removesuffix("\n"))
    if excerpt.lines_cut:
        streams.notice(f"{excerpt.lines_cut:,} more lines were cut; raise --max-lines to see them.")


def sync(*, strict: bool = False, rebuild: bool = False, as_json: bool = False) -> int:
    from sks.library import sync as syncing

    result = syncing.sync(streams.open_library(), strict=strict, rebuild=rebuild)
    if strict:
        for problem in result.problems:
            remark = (
                " (It is in an agent's user-level folder, so it doesn't fail the sync.)"
                if problem.is_third_party
                else ""
            )
            streams.notice(f"{problem}{remark}")
    elif result.problems:
        streams.notice(
            f"Found {pluralize(len(result.problems), 'problem')}. To list them, run `sks sync "
            "--strict`."
        )
    if as_json:
        streams.print_json(result, compact=True)
    else:
        files, skills = pluralize(result.scanned, "file"), pluralize(result.skills, "skill")
        streams.print_line(f"Scanned {files}, indexed {skills}.")
    return 0 if result.ok else 1


def print_version() -> int:
    streams.print_line(f"sks {__version__}")
    return 0


def respond_to_hook_event(agent: str) -> int:
    """Never delay or block a prompt. Errors are shown only on a terminal or to `sks status`."""
    from sks.hook import health

    if sys.stdin is None or sys.stdin.isatty():
        streams.notice(
            "An agent runs this, with its event on stdin. To try a prompt: sks suggest TEXT"
        )
        return 0
    is_test = health.is_test_run()
    if not is_test:
        _thread.start_new_thread(_exit_at_deadline, ())  # importing `threading` would add 10%
    try:
        from sks.base import textfile
        from sks.hook.respond import respond_to_event

        event = textfile.decode(sys.stdin.buffer.read(MAX_EVENT_BYTES))
        reply = respond_to_event(agent, event, remember=not is_test)
        if is_test:
            streams.print_line(health.PASSED)
        elif reply is not None:
            streams.print_json(reply, compact=True)
    except Exception as error:
        if is_test or sys.stderr.isatty():
            streams.notice(f"sks: {error}")
    return 0


def _join_or_read_stdin(words: list[str]) -> str:
    return streams.read_input("-") if words == ["-"] else " ".join(words)


def _exit_at_deadline() -> None:
    time.sleep(DEADLINE_SECONDS)
    os._exit(0)
