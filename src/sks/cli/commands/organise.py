"""Commands that tag, enable, link, remove and restore skills."""

import shlex
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.app_paths import relative_to_cwd
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.text import join_truncated
from sks.cli import streams
from sks.cli.completion import complete_own_tags, complete_skills, complete_tags
from sks.cli.options import Agents, Local, NoAgents, WriteFlags, reject_options

if TYPE_CHECKING:
    from sks.author.project_set import ProjectSetResult
    from sks.author.selection import SkillSelection

SkillNames = Annotated[
    list[str] | None,
    Argument(metavar="[SKILL]...", help="Names or paths.", autocompletion=complete_skills),
]
WithTag = Annotated[
    list[str] | None,
    Option(
        "--tag",
        metavar="TAG",
        help="Every skill with this tag. Repeatable.",
        autocompletion=complete_tags,
    ),
]
InProject = Annotated[
    bool, Option("--local", help="Only in this project, and only for you. No skill is edited.")
]


def edit_skill_tags(
    flags: WriteFlags,
    names: Annotated[
        list[str],
        Argument(metavar="SKILL...", help="Names or paths.", autocompletion=complete_skills),
    ],
    add: Annotated[
        list[str] | None,
        Option(metavar="TAG", help="A tag to add. Repeatable.", autocompletion=complete_tags),
    ] = None,
    remove: Annotated[
        list[str] | None,
        Option(
            metavar="TAG", help="A tag to remove. Repeatable.", autocompletion=complete_own_tags
        ),
    ] = None,
) -> None:
    """Add or remove skills' tags.

    Example: sks tag pdf xlsx --add office
    """
    from sks.author.tags import edit_tags

    results = flags.execute(edit_tags, streams.open_library(), names, add or [], remove or [])
    lines = [f"{result.name}: {', '.join(result.tags) or 'no tags'}" for result in results]
    flags.report({"skills": results} if len(names) > 1 else results[0], lines)


def enable(
    flags: WriteFlags,
    names: SkillNames = None,
    tags: WithTag = None,
    local: InProject = False,
    only: Annotated[
        bool,
        Option(
            "--only",
            help="With --local, turn off all others except the project's own. "
            "Without skills or tags, repeat the last choice.",
        ),
    ] = False,
    everything: Annotated[
        bool, Option("--all", help="With --local, undo every choice for this project.")
    ] = False,
) -> int:
    """Enable disabled skills, or choose the set of skills for this project.

    Example: sks enable --tag frontend --only --local
    """
    from sks.author import project_set

    if not local:
        reject_options("without --local", {"--only": only, "--all": everything})
        return toggle_skills(flags, _select(names, tags), disabled=False)
    library, consent = streams.open_library(), flags.consent()
    if everything:
        reject_options("with --all", {"--only": only, "--tag": tags, "A skill": names})
        _report_project_set(flags, project_set.enable_all(library, consent))
        return 0
    if only:
        result = project_set.enable_only(library, consent, _select(names, tags, may_be_empty=True))
        _report_project_set(flags, result)
        return 0
    result = project_set.enable_locally(library, consent, _select(names, tags))
    _report_project_set(flags, result)
    return 1 if any(skill.disabled for skill in result.skills) else 0


def disable(
    flags: WriteFlags, names: SkillNames = None, tags: WithTag = None, local: InProject = False
) -> int:
    """Hide skills from agents, everywhere or in this project.

    Example: sks disable --tag office --local
    """
    from sks.author.project_set import disable_locally

    if not local:
        return toggle_skills(flags, _select(names, tags), disabled=True)
    _report_project_set(
        flags, disable_locally(streams.open_library(), flags.consent(), _select(names, tags))
    )
    return 0


def _select(
    names: list[str] | None, tags: list[str] | None, may_be_empty: bool = False
) -> "SkillSelection":
    from sks.author.selection import SkillSelection

    if not (names or tags or may_be_empty):
        raise UsageError(Message("Name some skills, or give --tag."))
    return SkillSelection(names or (), tags or ())


def toggle_skills(
    flags: WriteFlags, chosen: "SkillSelection", disabled: bool, as_list: bool = False
) -> int:
    """Disable or enable skills, and return the exit code. `as_list` selects the JSON's shape."""
    from sks.author.disabling import set_disabled

    results = flags.execute(set_disabled, streams.open_library(), chosen, disabled)
    lines = []
    for result in results:
        for warning in result.warnings:
            streams.notice(warning)
        adverb = "now" if result.changed else "already"
        if result.disabled != disabled:
            adverb = "still"
        lines.append(f"{result.name} is {adverb} {'disabled' if result.disabled else 'enabled'}.")
    lines += dict.fromkeys(f"  Changed {file}" for result in results for file in result.settings)
    flags.report({"skills": results} if as_list or not chosen.is_one_skill else results[0], lines)
    return 0 if all(result.disabled == disabled for result in results) else 1


def _report_project_set(flags: WriteFlags, result: "ProjectSetResult") -> None:
    lines = []
    for verb, disabled in (("Turned on", False), ("Turned off", True)):
        if names := sorted(
            {one.name for one in result.skills if one.changed and one.disabled == disabled}
        ):
            lines.append(f"{verb}: {join_truncated(names, 10)}.")
    lines += [f"Changed {relative_to_cwd(path)}" for path in result.settings]
    lines.append(result.summary)
    flags.report(result, lines)
    for warning in result.warnings:
        streams.notice(warning)


def link(
    flags: WriteFlags,
    reference: Annotated[
        str,
        Argument(
            metavar="FOLDER|SKILL",
            help="A skill's folder, a folder of skills, or a skill in the library.",
        ),
    ],
    local: Local = False,
    agents: Agents = None,
    no_agents: NoAgents = False,
    remove: Annotated[
        bool, Option("--remove", help="With --agent, take the skill away from that agent.")
    ] = False,
) -> None:
    """Symlink a folder's skills into your library, or a skill into an agent's folder.

    Examples: sks link ~/src/my-skills; sks link pdf --agent codex
    """
    from sks.author import agent_links
    from sks.author.link import is_folder_to_link, link_skills

    library = streams.open_library()
    if remove:
        if not agents:
            raise UsageError(
                Message("--remove needs --agent. To remove a skill everywhere, use `sks rm`.")
            )
        unlinked = flags.execute(agent_links.unlink_from_agents, library, reference, agents, local)
        flags.report(
            unlinked, [f"Removed {path}" for path in unlinked.removed] or ["Nothing to remove."]
        )
        return
    if agents and not is_folder_to_link(library, reference, local):
        skills = flags.execute(agent_links.link_into_agents, library, reference, agents, local)
        in_agents: list[str] = []
    else:
        skills, in_agents = flags.execute(
            link_skills, library, reference, local=local, agents=agents or [], no_agents=no_agents
        )
    lines = [
        f"{'Linked' if skill.new else 'Already linked:'} {skill.link} -> {skill.target}"
        if skill.link != skill.target
        else f"Already there: {skill.link}"
        for skill in skills
    ]

    flags.report({"skills": skills}, [*lines, *(f"Linked {link}" for link in in_agents)])


def remove(flags: WriteFlags, names: SkillNames = None, tags: WithTag = None) -> None:
    """Move skills to the trash. For a linked skill, only the symlink is removed."""
    from sks.author.remove import remove_selection
    from sks.author.restore import restore_argument

    library, chosen = streams.open_library(), _select(names, tags)
    result = flags.execute_once(remove_selection, library, chosen)
    first = result.skills[0]
    lines = [f"Trashed {removal.describe()}." for removal in result.skills]
    if not flags.dry_run:
        reference = result.batch or restore_argument(library, first.name, first.path)
        lines.append(f"To undo, run `sks restore {shlex.quote(reference)}`.")
    flags.report(first if chosen.is_one_skill else result, lines)


def restore(
    flags: WriteFlags,
    name: Annotated[
        str | None,
        Argument(
            metavar="[SKILL]", help="A name, a former path or an id. Without one, list the trash."
        ),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Move whatever is in its place to the trash.")
    ] = False,
) -> None:
    """Restore a skill from the trash, undo `tidy`, or list the trash."""
    from sks.author.restore import restore_from_trash
    from sks.servers.server_list import restore_server

    if not name:
        reject_options("without a skill to restore", {"--force": force})
        _print_trash(flags.as_json)
        return
    result = flags.execute_once(
        restore_from_trash, streams.open_library(), name, force, restore_server=restore_server
    )
    shown = result.paths if result.is_several else result.paths[:1]
    flags.report(result, [f"Restored {result.name}: {join_truncated(shown, 3)}"])


def _print_trash(as_json: bool) -> None:
    from sks.author.trash_listing import list_trash
    from sks.servers.server_list import list_names_if_readable

    skills = list_trash(streams.notice, list_names_if_readable())
    if as_json:
        streams.print_json(skills, compact=True)
        return
    from sks.cli import tables

    rows = [
        (entry.name, entry.kind, tables.format_local_time(entry.removed), entry.path, entry.id)
        for entry in skills
    ]
    tables.print_table(["Name", "Kind", "Removed", "Original path", "Id"], rows)
    for entry in skills:
        if entry.effect:
            streams.notice(f"{entry.id}: {entry.what}. Restoring it: {entry.effect}.")
