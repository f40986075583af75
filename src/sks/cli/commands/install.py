"""Commands that bring in skills from elsewhere."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.base.text import count, one_line, some_of
from sks.cli import out
from sks.cli.options import Agents, Json, Local, NoAgents, Writing, Yes, refuse_unused
from sks.skills.source.choosing import Candidate

if TYPE_CHECKING:
    from sks.install.installer import Outcome, Summary
    from sks.install.npx_import import Imported

_DESCRIPTION_LENGTH = 200

Force = Annotated[bool, Option("--force", help="Replace local edits, keeping them in the trash.")]
_SIGNS = {"added": "+", "changed": "~", "removed": "-"}
_COMMIT_LENGTH = 10


def find(
    keywords: Annotated[list[str], Argument(help="One to four keywords, each searched by itself.")],
    limit: Annotated[int, Option("--limit", "-l", min=1, max=200, help="How many to print.")] = 3,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Search the public skills.sh registry for skills to add.

    Example: sks find react testing
    """
    import asyncio

    from sks.install import registry

    found = asyncio.run(registry.search(keywords, limit))
    for failure in found.failures:
        out.notice(failure)
    if as_json:
        out.emit(found.listings, compact=True)
        return
    for listing in found.listings:
        out.say(f"{one_line(listing.title)}  ({listing.installs:,} installs)")
        if listing.to_add:
            out.say(f"  sks add {listing.to_add}")
        else:
            out.say(f"  at {listing.source}, which is not a repository")
    if not found.listings:
        out.notice("The registry has no results for that.")


def add(
    writing: Writing,
    source: Annotated[
        str | None,
        Argument(help="owner/repo, with /path, @skill or #ref if you like; a git URL; a folder."),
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
    only_list: Annotated[bool, Option("--list", help="Print what the source offers.")] = False,
    from_file: Annotated[
        str | None,
        Option("--from", metavar="FILE", help="Import a YAML or JSON list of repositories."),
    ] = None,
    repositories: Annotated[
        list[str] | None, Option("--only", metavar="NAME", help="Only this repository of the list.")
    ] = None,
    local: Local = False,
    agents: Agents = None,
    no_agents: NoAgents = False,
    force: Force = False,
) -> int:
    """Install new skills from a git repository or a folder.

    Example: sks add anthropics/skills --skill pdf
    """
    from sks.install.add import Selection, add_from_list
    from sks.install.add import add as add_source
    from sks.install.choice import installable
    from sks.install.installer import Options

    selection = Selection(names or [], agents or [], local, subdir, as_name, no_agents)
    options = Options(writing.consent(), force)
    if as_name is not None and (from_file or only_list):
        raise UsageError("--as names one skill, so it goes with neither --from nor --list.")
    if source and not from_file and not repositories:
        if only_list:
            unused = {"--local": local, "--agent": agents, "--no-agents": no_agents}
            refuse_unused("with --list", unused | {"--force": force})
            _print_candidates(
                installable(out.library(), source, subdir, selection.names), writing.as_json
            )
            return 0
        summary = add_source(out.library(), source, selection, options)
    elif from_file and not source and not only_list:
        only = repositories or []
        summary = add_from_list(
            out.library(), from_file, selection, options, only=only, progress=_print_progress
        )
    else:
        raise UsageError("Give a SOURCE, perhaps with --list; or --from FILE, perhaps with --only.")
    return _report_summary(writing, summary)


def _print_candidates(candidates: list["Candidate"], as_json: bool) -> None:
    if as_json:
        out.emit(candidates, compact=True)
        return
    from sks.cli import tables

    rows = [
        (candidate.name, candidate.description[:_DESCRIPTION_LENGTH]) for candidate in candidates
    ]
    tables.show(["Name", "Description"], rows)


def _print_progress(number: int, total: int, name: str) -> None:
    out.notice(f"[{number}/{total}] {name}")


def install(
    writing: Writing,
    check: Annotated[
        bool, Option("--check", help="Only compare, offline, and fail on any difference.")
    ] = False,
    user: Annotated[
        bool, Option("--global", help="Use your own lock file, not the project's.")
    ] = False,
    force: Force = False,
) -> int:
    """Install just what the project's lock file lists, as after a clone or a pull.

    Example: sks install --check
    """
    if check:
        refuse_unused("with --check", {"--force": force})
        return _compare_with_lock(local=not user, as_json=writing.as_json)
    from sks.install.from_lock import reproduce
    from sks.install.installer import Options

    summary = reproduce(out.library(), Options(writing.consent(), force), local=not user)
    exit_code = _report_summary(writing, summary)
    if summary.successes["removed"] and not writing.dry_run:
        out.notice("What has left the lock is in the trash. `sks restore NAME` brings it back.")
    return exit_code


def update(
    writing: Writing,
    names: Annotated[
        list[str] | None, Argument(metavar="[SKILL]...", help="Without any, all.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Only show what would change.")] = False,
    diff: Annotated[bool, Option("--diff", help="Only show the text that would change.")] = False,
    local: Annotated[bool, Option("--local", help="Only the project's skills.")] = False,
    user: Annotated[bool, Option("--global", help="Only your own skills.")] = False,
    force: Force = False,
) -> int:
    """Update installed skills from their sources.

    Example: sks update --check
    """
    from sks.install.installer import Options
    from sks.install.update import update as update_skills

    if check or diff:
        writing = writing._replace(dry_run=True)
    wants_both = local == user
    options = Options(writing.consent(), force)
    scope = None if wants_both else local
    summary = update_skills(out.library(), names or [], options, scope, with_diff=diff)
    if writing.as_json:
        return _report_summary(writing, summary)
    for outcome in summary.outcomes:
        for line in outcome.diff or []:
            out.say(line)
    exit_code = _report_summary(writing, summary)
    for newcomer in summary.newcomers or []:
        out.say(f"New upstream: {newcomer.name}. To install it: {newcomer.add}")
    return exit_code


def _compare_with_lock(local: bool, as_json: bool) -> int:
    """Print each skill that does not match the lock, and return the exit code."""
    from sks.install.from_lock import compare

    found = compare(out.library(), local)
    if as_json:
        out.emit(found, compact=True)
    elif found.out_of_step:
        for skill in found.out_of_step:
            heading = f"{skill.state.capitalize()} {skill.name}"
            files = some_of(skill.files)
            out.say(f"{heading}: {files}" if files else heading)
        command = "sks install" if local else "sks install --global"
        out.notice(f"{count(len(found.out_of_step), 'skill')} out of step. Run `{command}`.")
        if any(skill.state == "edited" for skill in found.out_of_step):
            out.notice("With --force it also replaces edited skills, and keeps yours in the trash.")
    else:
        out.say(f"{count(len(found.skills), 'skill')} in step with the lock.")
    return 1 if found.out_of_step else 0


def import_skills(
    writing: Writing,
    local: Annotated[bool, Option("--local", help="Only the project's skills.")] = False,
    user: Annotated[bool, Option("--global", help="Only your own skills.")] = False,
) -> int:
    """Take over the skills that `npx skills` installed, where they stand.

    Their sources are fetched, to tell your edits from older versions.

    Example: sks import --dry-run
    """
    from sks.install.npx_import import take_over

    wants_both = local == user
    result = take_over(out.library(), writing.consent(), None if wants_both else local)
    lines = []
    for skill in result.skills:
        if skill.status == "failed":
            out.notice(f"sks: {skill.name}: {skill.reason}")
        else:
            lines += _imported_lines(skill)
    statuses = Counter(skill.status for skill in result.skills)
    totals = ", ".join(f"{number} {status}" for status, number in sorted(statuses.items()))
    lines.append(f"{totals}." if totals else "Nothing to do.")
    writing.report(result, lines)
    return 1 if result.has_failures else 0


def _imported_lines(skill: "Imported") -> list[str]:
    heading = one_line(f"{skill.status.capitalize()} {skill.name}: {skill.reason or skill.path}")
    details = [f"Local edit, kept: {path}" for path in skill.edits]
    details += [f"Now a link to it: {path}" for path in skill.linked]
    return [heading, *(f"  {one_line(detail)}" for detail in details + skill.notes)]


def _report_summary(writing: Writing, summary: "Summary") -> int:
    """Print what happened, and return the exit code."""
    lines = []
    for outcome in summary.outcomes:
        if outcome.status == "needs_consent":
            out.notice(f"{outcome.name} waits for your consent. Read its risks, then pass --yes.")
        elif outcome.error:
            out.notice(f"sks: {outcome.name}: {outcome.error}")
        lines += _outcome_lines(outcome)
    lines.append(_totals_line(summary))
    writing.report(summary, lines)
    return 1 if summary.failures or summary.waiting else 0


def _outcome_lines(outcome: "Outcome") -> list[str]:
    status = "Waiting:" if outcome.status == "needs_consent" else outcome.status.capitalize()
    heading = f"{status} {outcome.name}"
    if outcome.commit:
        heading += f" {outcome.commit[:_COMMIT_LENGTH]}"
    files = [f"  {_SIGNS[difference]} {path}" for path, difference in outcome.differences.items()]
    if outcome.edited and not outcome.error:
        files.append(f"  Your edits go to the trash: {some_of(outcome.edited)}")
    links = [] if outcome.error else [f"  Linked {link}" for link in outcome.links]
    return [heading, *files, *links]


def _totals_line(summary: "Summary") -> str:
    totals = [f"{number} {status}" for status, number in sorted(summary.successes.items())]
    if summary.waiting:
        totals.append(f"{len(summary.waiting)} waiting for consent")
    for at_fault, number in sorted(summary.failures.items()):
        totals.append(count(number, f"{at_fault} error"))
    return f"{', '.join(totals)}." if totals else "Nothing to do."
