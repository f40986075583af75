"""Commands that find and read skills."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.cli import lean, out
from sks.cli.commands import run
from sks.cli.completion import complete_sections
from sks.cli.lean import part_of, print_part, require_one_part
from sks.cli.options import ForAgent, Json, SkillName, Tags, refuse_unused, terminal_borrowed
from sks.library import Library

Explain = Annotated[bool, Option("--explain", help="Add scores, confidence and matched terms.")]
Semantic = Annotated[bool | None, Option("--semantic/--no-semantic", help="Also go by meaning.")]


def search(
    words: Annotated[list[str], Argument(help="Any text, or - to read it from standard input.")],
    limit: Annotated[int | None, Option("--limit", "-l", min=1, help="Most hits to print.")] = None,
    tags: Tags = None,
    disabled: Annotated[bool, Option("--all", help="Include disabled skills.")] = False,
    body: Annotated[bool, Option("--body", help="Also admit matches in the body alone.")] = False,
    explain: Explain = False,
    semantic: Semantic = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> int:
    """Search the skills that you have, and print the best as JSON.

    Example: sks search extract tables from a pdf
    """
    return lean.search(
        words,
        limit=limit,
        tags=tags,
        disabled=disabled,
        body=body,
        explain=explain,
        semantic=semantic,
        agent=agent,
        as_json=as_json,
    )


def suggest(
    words: Annotated[list[str], Argument(help="A prompt, or - to read it from standard input.")],
    explain: Explain = False,
    semantic: Semantic = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> int:
    """Print the skills that a prompt needs, at most three and often none, as JSON.

    Example: sks suggest "the disk is full again, what is eating it?"
    """
    return lean.suggest(words, explain=explain, semantic=semantic, agent=agent, as_json=as_json)


def list_skills(
    tags: Tags = None,
    table: Annotated[bool, Option("--table", help="Print a table for people.")] = False,
    as_json: Json = False,
) -> None:
    """Print every skill, as JSON.

    Example: sks list --tag git --table
    """
    if as_json:
        refuse_unused("with --json", {"--table": table})
    if not table:
        lean.list_skills(tags=tags, as_json=as_json)
        return
    from sks.cli import tables
    from sks.library.uses import stored_counts
    from sks.usage.report import report

    counts = stored_counts()
    rows = [row for row in report(out.library(), counts).rows if row.skill.has_tags(tags or [])]
    rows.sort(key=lambda row: row.skill.order)
    columns: dict[str, Sequence[object]] = {
        "Name": [row.skill.name for row in rows],
        "From": [row.origin for row in rows],
        "#Tokens": [row.tokens for row in rows],
        "#Loads": [row.loads for row in rows],
        "Tags": [", ".join(row.skill.tags) for row in rows],
        "Description": [_shortened(row.skill.description) for row in rows],
    }
    if counts is None:
        del columns["#Loads"]
    if not any(columns["Tags"]):
        del columns["Tags"]
    tables.show(list(columns), zip(*columns.values(), strict=True))


def pick(
    query: Annotated[list[str] | None, Argument(help="The query to start with.")] = None,
    as_json: Annotated[
        bool, Option("--json", "-j", help="Print the record, not the path.")
    ] = False,
) -> int:
    """Choose a skill interactively, and print its path or run it.

    Example: cat "$(sks pick)"
    """

    if not _is_person_there():
        raise UsageError("The picker needs a terminal. Use `sks search WORDS` instead.")
    from sks.tui.picker import Picker

    picker = Picker(out.only_paths or None, " ".join(query or []))
    with terminal_borrowed():
        skill = picker.run()
    for notice in picker.notices:
        out.notice(notice)
    if picker.failure:
        raise picker.failure
    if picker.to_run:
        return run.start(picker.to_run, None, as_json)
    if skill and as_json:
        out.emit(skill, compact=True)
    elif skill and sys.stdout.isatty():
        out.document(skill.record()["path"])
    elif skill:
        sys.stdout.buffer.write(os.fsencode(skill.record()["path"]) + b"\n")
    return picker.return_code or 0


def show(
    name: SkillName,
    section: Annotated[
        str,
        Option(
            "--section",
            "-s",
            help="full, summary, instructions, examples, or a heading.",
            autocompletion=complete_sections,
        ),
    ] = "full",
    max_lines: Annotated[int | None, Option(min=1, help="Print at most so many lines.")] = None,
    file: Annotated[str | None, Option(metavar="REL", help="Print this bundled file.")] = None,
    remote: Annotated[
        bool, Option("--remote", help="SKILL is a source, such as owner/repo@skill.")
    ] = False,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Print a skill, a section of it, or one of its files.

    Example: sks show git_log --section summary
    """
    if not remote:
        lean.show(
            name, section=section, max_lines=max_lines, file=file, agent=agent, as_json=as_json
        )
        return
    refuse_unused("with --remote", {"--agent": agent, "--path": out.only_paths})
    require_one_part(section, file)
    from sks.browse.show import Excerpt, SkillView
    from sks.install import sources
    from sks.install.preview import fetched_skill

    with fetched_skill(sources.parse(name)) as (skill, risks):
        for risk in risks:
            out.notice(str(risk))
        view = SkillView(skill)
        if as_json:
            excerpt = Excerpt(part_of(view, section, file), max_lines)
            out.emit(view.record(file or section, excerpt, [name]) | {"path": name}, compact=True)
        else:
            print_part(view, section, file, max_lines)


def tree(
    path: Annotated[str, Argument(help="A category, such as ops/cloud.")] = "",
    as_json: Json = False,
) -> None:
    """Browse skills by folder, with counts.

    Example: sks tree ops
    """
    from sks.library import catalog

    level = catalog.level(out.library().skills(), path)
    if as_json:
        out.emit(level, compact=True)
        return
    from rich.tree import Tree

    from sks.cli.tables import console, plain

    title = "/".join(level.path) or "skills"
    top = Tree(plain(f"{title} ({level.skill_count:,})", "bold"), guide_style="dim")
    for name, count in level.categories.items():
        top.add(plain(f"{name}/", "bold blue") + " " + plain(f"({count:,})", "dim"))
    for skill in level.skills:
        label = plain(skill.name, "cyan") + "  " + plain(_shortened(skill.description), "dim")
        label.no_wrap, label.overflow = True, "ellipsis"
        top.add(label)
    console().print(top)


def tags(as_json: Json = False) -> None:
    """List the tags in use, with counts."""
    from sks.library import catalog

    counts = catalog.tag_counts(out.library().skills())
    if as_json:
        out.emit([{"tag": tag, "count": count} for tag, count in counts.items()], compact=True)
    else:
        from sks.cli import tables

        tables.show(["Tag", "#Skills"], counts.items())


def _shortened(text: str) -> str:
    return text if len(text) <= 200 else text[:199] + "…"


def ui(
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Only print the address.")] = False,
) -> None:
    """Manage skills and servers, and chat, in the browser.

    Example: sks ui --port 8700
    """
    from sks.web import app

    library = Library(paths=out.only_paths or None, notify=out.notice)
    app.serve(library, port, opens_browser=not no_open, say=out.say)


def _is_person_there() -> bool:
    """Tell whether a person is there. An agent's shell gives its commands no terminal."""
    return os.environ.get("TERM") != "dumb" and (os.isatty(0) or os.isatty(2))
