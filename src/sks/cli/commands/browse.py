"""Commands that find and read skills."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.base.message import Message
from sks.cli import fast_commands, streams
from sks.cli.commands import run
from sks.cli.completion import complete_sections
from sks.cli.fast_commands import print_part, read_part, require_section_or_file
from sks.cli.options import ForAgent, Json, SkillName, Tags, attach_terminal, reject_options
from sks.library import Library

Explain = Annotated[bool, Option("--explain", help="Add scores, confidence and matched terms.")]
Semantic = Annotated[
    bool | None,
    Option("--semantic/--no-semantic", help="Also rank by meaning, with an embedding model."),
]


def search(
    words: Annotated[list[str], Argument(help="Any text, or - to read it from standard input.")],
    limit: Annotated[
        int | None, Option("--limit", "-l", min=1, help="The maximum number of results.")
    ] = None,
    tags: Tags = None,
    disabled: Annotated[bool, Option("--all", help="Include disabled skills.")] = False,
    body: Annotated[
        bool, Option("--body", help="Include skills that match only in their body.")
    ] = False,
    explain: Explain = False,
    semantic: Semantic = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> int:
    """Search your skills, and print the best matches as JSON.

    For the best results, put several short phrasings in one query, with commas: the technical name
    of the job, likely tools, and the general kind of work.

    Example: sks search pdf table extraction, pdfplumber, document processing
    """
    return fast_commands.search(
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
    """Print the skills that a prompt probably needs: up to three, often none.

    With --agent, it answers as that agent's hook would, which is stricter.

    Example: sks suggest "the disk is full again, what is eating it?"
    """
    return fast_commands.suggest(
        words, explain=explain, semantic=semantic, agent=agent, as_json=as_json
    )


def list_skills(
    tags: Tags = None,
    table: Annotated[bool, Option("--table", help="Print a table for people.")] = False,
    as_json: Json = False,
) -> None:
    """Print every skill, as JSON.

    Example: sks list --tag git --table
    """
    if as_json:
        reject_options("with --json", {"--table": table})
    if not table:
        fast_commands.list_skills(tags=tags, as_json=as_json)
        return
    from sks.cli import tables
    from sks.usage.attribution import load_usage_file
    from sks.usage.report import build_report

    counts = load_usage_file()
    rows = [
        row
        for row in build_report(streams.open_library(), counts).rows
        if row.skill.has_tags(tags or [])
    ]
    rows.sort(key=lambda row: row.skill.sort_key)
    columns: dict[str, Sequence[object]] = {
        "Name": [row.skill.name for row in rows],
        "From": [row.origin for row in rows],
        "#Tokens": [row.tokens for row in rows],
        "#Loads": [row.loads for row in rows],
        "Tags": [", ".join(row.skill.tags) for row in rows],
        "Description": [_truncate_description(row.skill.description) for row in rows],
    }
    if counts is None:
        del columns["#Loads"]
    if not any(columns["Tags"]):
        del columns["Tags"]
    tables.print_table(list(columns), zip(*columns.values(), strict=True))


def pick(
    query: Annotated[list[str] | None, Argument(help="The query to start with.")] = None,
    as_json: Annotated[
        bool, Option("--json", "-j", help="Print the skill as JSON, not its path.")
    ] = False,
) -> int:
    """Choose a skill interactively, and print its path or run it.

    Example: cat "$(sks pick)"
    """

    if not _has_interactive_terminal():
        raise UsageError(Message("The picker needs a terminal. Use `sks search WORDS` instead."))
    from sks.tui.picker import Picker

    picker = Picker(streams.explicit_paths or None, " ".join(query or []))
    with attach_terminal():
        skills = picker.run()
    for notice in picker.notices:
        streams.notice(notice)
    if picker.failure:
        raise picker.failure
    if picker.to_run:
        return run.run_prepared(picker.to_run, None, as_json)
    for skill in skills or []:
        if as_json:
            streams.print_json(skill, compact=True)
        elif sys.stdout.isatty():
            streams.print_text(skill.record()["path"])
        else:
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
    max_lines: Annotated[int | None, Option(min=1, help="Print at most this many lines.")] = None,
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
        fast_commands.show(
            name, section=section, max_lines=max_lines, file=file, agent=agent, as_json=as_json
        )
        return
    reject_options("with --remote", {"--agent": agent, "--path": streams.explicit_paths})
    require_section_or_file(section, file)
    from sks.browse.show import Excerpt, SkillReader
    from sks.install.preview import open_remote_skill
    from sks.install.source import parsing

    with open_remote_skill(parsing.parse_source(name), streams.show_progress) as (skill, risks):
        for risk in risks:
            streams.notice(str(risk))
        reader = SkillReader(skill)
        if as_json:
            excerpt = Excerpt(read_part(reader, section, file), max_lines)
            streams.print_json(
                reader.record(file or section, excerpt, [name]) | {"path": name}, compact=True
            )
        else:
            print_part(reader, section, file, max_lines)


def print_category_tree(
    path: Annotated[str, Argument(help="A category, such as ops/cloud.")] = "",
    as_json: Json = False,
) -> None:
    """Browse skills by folder, with counts.

    Example: sks tree ops
    """
    from sks.library import catalog

    category = catalog.get_category(streams.open_library().skills(), path)
    if as_json:
        streams.print_json(category, compact=True)
        return
    from sks.cli import tables

    tables.print_tree(
        f"{'/'.join(category.path) or 'skills'} ({category.skill_count:,})",
        folders=[(f"{name}/", f"({count:,})") for name, count in category.categories.items()],
        leaves=[(one.name, _truncate_description(one.description)) for one in category.skills],
    )


def print_tag_counts(as_json: Json = False) -> None:
    """List the tags in use, with counts."""
    from sks.library import catalog

    counts = catalog.count_tags(streams.open_library().skills())
    if as_json:
        streams.print_json(
            [{"tag": tag, "count": count} for tag, count in counts.items()], compact=True
        )
    else:
        from sks.cli import tables

        tables.print_table(["Tag", "#Skills"], counts.items())


def _truncate_description(text: str) -> str:
    return text if len(text) <= 200 else text[:199] + "…"


def serve_web_ui(
    port: Annotated[int, Option(min=0, max=65535, help="The port. 0 picks a free one.")] = 0,
    no_open: Annotated[
        bool, Option("--no-open", help="Print the URL without opening a browser.")
    ] = False,
) -> None:
    """Manage skills and servers, and chat, in the browser.

    Example: sks ui --port 8700
    """
    from sks.web import app

    library = Library(paths=streams.explicit_paths or None, notify=streams.notice)
    app.serve(library, port, open_browser=not no_open, print_url=streams.print_line)


def _has_interactive_terminal() -> bool:
    """An agent's shell gives its commands no terminal."""
    return os.environ.get("TERM") != "dumb" and (os.isatty(0) or os.isatty(2))
