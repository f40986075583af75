"""Commands that install skills from elsewhere."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.base.iterables import run_with_progress
from sks.base.message import Message
from sks.base.text import join_truncated, pluralize, to_single_line
from sks.cli import streams
from sks.cli.options import Agents, Json, Local, NoAgents, WriteFlags, Yes, reject_options
from sks.install.source.selecting import Candidate

if TYPE_CHECKING:
    from sks.install.npx.importer import ImportOutcome
    from sks.install.outcome import InstallOutcome, InstallSummary

_DESCRIPTION_LENGTH = 200

Force = Annotated[bool, Option("--force", help="Replace local edits, keeping them in the trash.")]
_SIGNS = {"added": "+", "changed": "~", "removed": "-"}
_COMMIT_LENGTH = 10


def search_registry(
    keywords: Annotated[
        list[str], Argument(help="One to four keywords, each searched separately.")
    ],
    limit: Annotated[
        int, Option("--limit", "-l", min=1, max=200, help="The maximum number of results.")
    ] = 3,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Search the public skills.sh registry for skills to add.

    Example: sks find react testing
    """
    import asyncio

    from sks.install import registry

    search = registry.search_registry(keywords, limit)
    found = run_with_progress(streams.show_progress, "Searching", lambda: asyncio.run(search))
    for failure in found.failures:
        streams.notice(failure)
    if as_json:
        streams.print_json(found.skills, compact=True)
        return
    for listing in found.skills:
        streams.print_line(f"{to_single_line(listing.title)}  ({listing.installs:,} installs)")
        if listing.add_argument:
            streams.print_line(f"  sks add {listing.add_argument}")
        else:
            streams.print_line(f"  at {listing.source}, which is not a repository")
    if not found.skills:
        streams.notice("The registry has no results for that.")


def add_from_source(
    flags: WriteFlags,
    source: Annotated[
        str | None,
        Argument(
            help="owner/repo (optionally with /path, @skill or #ref), a git URL, a folder, "
            "or a .zip or .skill file."
        ),
    ] = None,
    names: Annotated[
        list[str] | None, Option("--skill", metavar="NAME", help="Only this skill. Repeatable.")
    ] = None,
    subdir: Annotated[
        str, Option("--subdir", metavar="PATH", help="Only this folder of the source.")
    ] = "",
    as_name: Annotated[
        str | None, Option("--as", metavar="NAME", help="Install one skill under this name.")
    ] = None,
    only_list: Annotated[
        bool, Option("--list", help="List the source's skills without installing.")
    ] = False,
    from_file: Annotated[
        str | None,
        Option("--from", metavar="FILE", help="Install from a YAML or JSON list of repositories."),
    ] = None,
    repositories: Annotated[
        list[str] | None,
        Option("--only", metavar="NAME", help="With --from, only this repository."),
    ] = None,
    local: Local = False,
    agents: Agents = None,
    no_agents: NoAgents = False,
    force: Force = False,
) -> int:
    """Install new skills from a git repository, a folder or an archive.

    Example: sks add anthropics/skills --skill pdf
    """
    from sks.install.add import Selection, add_from_list, add_skills
    from sks.install.choose_skills import list_installable
    from sks.install.installer import InstallOptions

    selection = Selection(names or [], agents or [], local, subdir, as_name, no_agents)
    options = InstallOptions(flags.consent(), force)
    if as_name is not None and (from_file or only_list):
        raise UsageError(
            Message("--as renames one skill, so it can't be used with --from or --list.")
        )
    if source and not from_file and not repositories:
        if only_list:
            unused = {"--local": local, "--agent": agents, "--no-agents": no_agents}
            reject_options("with --list", unused | {"--force": force})
            _print_candidates(
                list(list_installable(streams.open_library(), source, subdir, selection.names)),
                flags.as_json,
            )
            return 0
        summary = add_skills(streams.open_library(), source, selection, options)
    elif from_file and not source and not only_list:
        only = repositories or []
        summary = add_from_list(
            streams.open_library(),
            from_file,
            selection,
            options,
            only=only,
            progress=_print_progress,
        )
    else:
        raise UsageError(
            Message(
                "Give one source, as in `sks add owner/repo`, or a list of them with --from FILE. "
                "--list needs a source, and --only needs --from."
            )
        )
    return _report_summary(flags, summary)


def _print_candidates(candidates: list["Candidate"], as_json: bool) -> None:
    if as_json:
        streams.print_json(candidates, compact=True)
        return
    from sks.cli import tables

    rows = [
        (candidate.name, candidate.description[:_DESCRIPTION_LENGTH]) for candidate in candidates
    ]
    tables.print_table(["Name", "Description"], rows)


def _print_progress(number: int, total: int, name: str) -> None:
    streams.notice(f"[{number}/{total}] {name}")


def install_from_lock_file(
    flags: WriteFlags,
    check: Annotated[
        bool, Option("--check", help="Only compare, offline, and fail on any difference.")
    ] = False,
    user: Annotated[
        bool, Option("--global", help="Use your own lock file, not the project's.")
    ] = False,
    force: Force = False,
) -> int:
    """Install exactly what the project's lock file lists, for example after a clone or pull.

    Example: sks install --check
    """
    if check:
        reject_options("with --check", {"--force": force})
        return _compare_with_lock(local=not user, as_json=flags.as_json)
    from sks.install.from_lock import install_from_lock
    from sks.install.installer import InstallOptions

    summary = install_from_lock(
        streams.open_library(), InstallOptions(flags.consent(), force), local=not user
    )
    exit_code = _report_summary(flags, summary, with_unchanged=False)
    if summary.successes["removed"] and not flags.dry_run:
        streams.notice(
            "Skills that are no longer in the lock file were moved to the trash. To get one "
            "back, run `sks restore NAME`."
        )
    return exit_code


def update(
    flags: WriteFlags,
    names: Annotated[
        list[str] | None,
        Argument(metavar="[SKILL]...", help="The skills to update. The default is all."),
    ] = None,
    check: Annotated[
        bool, Option("--check", help="List what would change, and change nothing.")
    ] = False,
    diff: Annotated[
        bool, Option("--diff", help="Show a diff of what would change, and change nothing.")
    ] = False,
    local: Annotated[bool, Option("--local", help="Only the project's skills.")] = False,
    user: Annotated[bool, Option("--global", help="Only your own skills.")] = False,
    merge: Annotated[
        bool, Option("--merge", help="Merge your edits with the source's changes.")
    ] = False,
    force: Force = False,
) -> int:
    """Update installed skills from their sources.

    Example: sks update --check
    """
    from sks.install.installer import InstallOptions
    from sks.install.update import update_skills

    if check or diff:
        flags = flags._replace(dry_run=True)
    wants_both = local == user
    options = InstallOptions(flags.consent(), force)
    if merge:
        reject_options("with --merge", {"--force": force})
        options = options._replace(merge="always")
    elif not flags.yes:
        options = options._replace(merge="ask")
    scope = None if wants_both else local
    summary = update_skills(streams.open_library(), names or [], options, scope, with_diff=diff)
    if flags.as_json:
        return _report_summary(flags, summary)
    for outcome in summary.outcomes:
        for line in outcome.diff or []:
            streams.print_line(line)
    exit_code = _report_summary(flags, summary, with_unchanged=bool(names))
    for new_skill in summary.new_skills or []:
        streams.print_line(f"New upstream: {new_skill.name}. To install it: {new_skill.add}")
    return exit_code


def _compare_with_lock(local: bool, as_json: bool) -> int:
    """Print each skill that does not match the lock, and return the exit code."""
    from sks.install.check_lock import compare_with_lock

    found = compare_with_lock(streams.open_library(), local)
    if as_json:
        streams.print_json(found, compact=True)
    elif found.mismatched:
        for skill in found.mismatched:
            heading = f"{skill.state.capitalize()} {skill.name}"
            files = join_truncated(skill.files)
            streams.print_line(f"{heading}: {files}" if files else heading)
        command = "sks install" if local else "sks install --global"
        is_fixable = local or any(skill.state != "edited" for skill in found.mismatched)
        advice = f"Run `{command}`." if is_fixable else f"`{command}` keeps your edits."
        streams.notice(
            f"The lock file does not match {pluralize(len(found.mismatched), 'skill')}. {advice}"
        )
        if any(skill.state == "edited" for skill in found.mismatched):
            streams.notice(
                "To replace edited skills too, pass --force. Your versions go to the trash."
            )
    else:
        streams.print_line(f"The lock file matches all {pluralize(len(found.skills), 'skill')}.")
    return 1 if found.mismatched else 0


def import_from_npx(
    flags: WriteFlags,
    local: Annotated[bool, Option("--local", help="Only the project's skills.")] = False,
    user: Annotated[bool, Option("--global", help="Only your own skills.")] = False,
) -> int:
    """Manage the skills that `npx skills` installed, without moving them.

    Their sources are fetched, to distinguish your edits from older versions.

    Example: sks import --dry-run
    """
    from sks.install.npx.importer import import_skills

    wants_both = local == user
    result = import_skills(streams.open_library(), flags.consent(), None if wants_both else local)
    lines = []
    for skill in result.skills:
        if skill.status == "failed":
            streams.notice(f"sks: {skill.name}: {skill.reason}")
        else:
            lines += _format_import_outcome(skill)
    statuses = Counter(skill.status for skill in result.skills)
    totals = ", ".join(f"{number} {status}" for status, number in sorted(statuses.items()))
    lines.append(f"{totals}." if totals else "Nothing to do.")
    flags.report(result, lines)
    return 1 if result.has_failures else 0


def _format_import_outcome(skill: "ImportOutcome") -> list[str]:
    heading = to_single_line(
        f"{skill.status.capitalize()} {skill.name}: {skill.reason or skill.path}"
    )
    details = [f"Local edit, kept: {path}" for path in skill.edits]
    details += [f"Replaced with a symlink: {path}" for path in skill.linked]
    return [heading, *(f"  {to_single_line(detail)}" for detail in details + skill.notes)]


def _report_summary(
    flags: WriteFlags, summary: "InstallSummary", with_unchanged: bool = True
) -> int:
    """Print what happened, and return the exit code."""
    lines = []
    for outcome in summary.outcomes:
        if outcome.status == "needs_consent":
            streams.notice(
                f"{outcome.name} was not installed, because it needs confirmation. Read its "
                "risks, then pass --yes."
            )
        elif outcome.error:
            streams.notice(f"sks: Can't install {outcome.name}: {outcome.error}")
            for line in outcome.conflicts:
                streams.notice(f"  {line}")
        if with_unchanged or outcome.status != "unchanged" or outcome.links:
            lines += _format_install_outcome(outcome)
    for link, target in (summary.symlinks or {}).items():
        lines.append(f"Linked {link}" if target else f"Removed the symlink {link}")
    lines += [f"Changed {path}" for path in summary.settings or []]
    lines.append(_format_totals(summary))
    flags.report(summary, lines)
    return 1 if summary.failures or summary.awaiting_consent else 0


def _format_install_outcome(outcome: "InstallOutcome") -> list[str]:
    status = "Skipped" if outcome.status == "needs_consent" else outcome.status.capitalize()
    heading = f"{status} {outcome.name}"
    if outcome.commit:
        heading += f" {outcome.commit[:_COMMIT_LENGTH]}"
    files = [f"  {_SIGNS[difference]} {path}" for path, difference in outcome.differences.items()]
    if outcome.edited and not outcome.error:
        files.append(f"  Your edits go to the trash: {join_truncated(outcome.edited)}")
    if outcome.kept_edits and not outcome.error:
        files.append(f"  Your edits are kept: {join_truncated(outcome.kept_edits)}")
    links = [] if outcome.error else [f"  Linked {link}" for link in outcome.links]
    return [heading, *files, *links]


def _format_totals(summary: "InstallSummary") -> str:
    totals = [f"{number} {status}" for status, number in sorted(summary.successes.items())]
    if summary.symlinks:
        totals.append(f"{pluralize(len(summary.symlinks), 'symlink')} changed")
    if summary.settings:
        totals.append(f"{pluralize(len(summary.settings), 'settings file')} changed")
    if summary.awaiting_consent:
        totals.append(f"{len(summary.awaiting_consent)} skipped for lack of confirmation")
    for category, number in sorted(summary.failures.items()):
        totals.append(pluralize(number, f"{category} error"))
    return f"{', '.join(totals)}." if totals else "Nothing to do."
