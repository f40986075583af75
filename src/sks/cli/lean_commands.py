"""The commands that can run without Typer. Both routes call these functions."""

from __future__ import annotations

import sys

from sks.base.errors import UsageError
from sks.base.prose import count
from sks.cli import out

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.operations.browse.show import SkillView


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
    hits = out.library(agent).search(
        _text_of(words),
        limit,
        tags=tags or (),
        disabled=disabled,
        body=body,
        explain=explain,
        semantic=semantic,
    )
    out.emit([hit.explained() if explain else hit.skill.record() for hit in hits], compact=as_json)
    return 0


def suggest(
    words: list[str],
    *,
    explain: bool = False,
    semantic: bool | None = None,
    agent: str | None = None,
    as_json: bool = False,
) -> int:
    prompt = _text_of(words)
    library = out.library(agent)
    if not explain:
        out.emit([hit.rated() for hit in library.suggest(prompt, semantic=semantic)], as_json)
        return 0
    from sks.operations.hook.trial import Trial

    trial = Trial(library, prompt, semantic)
    out.emit([hit.explained() for hit in trial.suggested], compact=as_json)
    for hit in trial.near_misses:
        lack = "Only three are suggested" if hit.is_sure_enough else f"It needs {hit.threshold:g}"
        out.notice(f"Near miss: {hit.skill.name}, with {hit.grounds()}. {lack}.")
    if not trial.suggested and not trial.near_misses:
        out.notice("No skill shares a word with the request. `sks triggers add` teaches one.")
    return 0


def list_skills(*, tags: list[str] | None = None, as_json: bool = False) -> int:
    out.emit(out.library().skills(tags or ()), compact=as_json)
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
    from sks.operations.browse.show import Excerpt, for_person

    require_one_part(section, file)
    library = out.library(agent)
    view = for_person(library, name)
    if as_json:
        excerpt = Excerpt(part_of(view, section, file), max_lines)
        out.emit(view.record(file or section, excerpt, library.locations(view.skill)), compact=True)
    else:
        print_part(view, section, file, max_lines)
        if view.skill.folder and file is None:
            out.notice(f"Its folder, for relative paths and CLAUDE_SKILL_DIR: {view.skill.folder}")
    return 0


def require_one_part(section: str, file: str | None) -> None:
    if file is not None and section != "full":
        raise UsageError("--section is for the skill's own text, so it can't go with --file.")


def part_of(view: SkillView, section: str, file: str | None) -> str:
    return view.section(section) if file is None else view.file_text(file)


def print_part(view: SkillView, section: str, file: str | None, max_lines: int | None) -> None:
    """Print a section or a file. A whole file that goes to a pipe keeps its exact bytes."""
    from sks.operations.browse.show import Excerpt

    if file is not None and not max_lines and not sys.stdout.isatty():
        sys.stdout.buffer.write(view.file_bytes(file))
        return
    excerpt = Excerpt(part_of(view, section, file), max_lines)
    out.document(excerpt.text.removesuffix("\n"))
    if excerpt.lines_cut:
        out.notice(f"{excerpt.lines_cut:,} more lines were cut; raise --max-lines to see them.")


def sync(*, strict: bool = False, rebuild: bool = False, as_json: bool = False) -> int:
    from sks.operations import sync as syncing

    synced = syncing.sync(out.library(), strict=strict, rebuild=rebuild)
    if strict:
        for problem in synced.problems:
            excuse = " (An agent's own file: not a failure.)" if problem.foreign else ""
            out.notice(f"{problem}{excuse}")
    elif synced.problems:
        out.notice(f"{count(len(synced.problems), 'problem')}; `sks sync --strict` lists them.")
    if as_json:
        out.emit(synced, compact=True)
    else:
        out.say(
            f"Scanned {count(synced.scanned, 'file')}, indexed {count(synced.skills, 'skill')}."
        )
    return 0 if synced.ok else 1


def hook(agent: str) -> int:
    from sks.cli.hook import reply_on_stdout

    reply_on_stdout(agent)
    return 0


def _text_of(words: list[str]) -> str:
    return out.read_input("-") if words == ["-"] else " ".join(words)
