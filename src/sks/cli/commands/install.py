"""Commands that bring in skills from elsewhere."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.display import one_line
from sks.base.errors import UsageError
from sks.cli import out
from sks.cli.installing import Force, report_summary
from sks.cli.options import Agents, Json, Local, NoAgents, Writing, Yes, refuse_unused

if TYPE_CHECKING:
    from sks.skills.source.offer import Offer

_DESCRIPTION_LENGTH = 200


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

    from sks.operations.install import registry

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
    origin: Annotated[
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
    from sks.operations.install.add import Selection, add_from_list
    from sks.operations.install.add import add as add_source
    from sks.operations.install.choice import offered
    from sks.operations.install.installer import Options

    selection = Selection(names or [], agents or [], local, subdir, as_name, no_agents)
    options = Options(writing.consent(), force)
    if as_name is not None and (origin or only_list):
        raise UsageError("--as names one skill, so it goes with neither --from nor --list.")
    if source and not origin and not repositories:
        if only_list:
            unused = {"--local": local, "--agent": agents, "--no-agents": no_agents}
            refuse_unused("with --list", unused | {"--force": force})
            _print_offers(offered(out.library(), source, subdir, selection.names), writing.as_json)
            return 0
        summary = add_source(out.library(), source, selection, options)
    elif origin and not source and not only_list:
        only = repositories or []
        summary = add_from_list(
            out.library(), origin, selection, options, only=only, progress=_print_progress
        )
    else:
        raise UsageError("Give a SOURCE, perhaps with --list; or --from FILE, perhaps with --only.")
    return report_summary(writing, summary)


def _print_offers(offers: list["Offer"], as_json: bool) -> None:
    if as_json:
        out.emit(offers, compact=True)
        return
    from sks.cli import tables

    rows = [(offer.name, offer.description[:_DESCRIPTION_LENGTH]) for offer in offers]
    tables.show(["Name", "Description"], rows)


def _print_progress(number: int, total: int, name: str) -> None:
    out.notice(f"[{number}/{total}] {name}")
