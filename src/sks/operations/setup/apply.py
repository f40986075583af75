"""Gives agents the MCP server, the hook and the bridge skill, in the user's own settings."""

import os
import shutil
from collections.abc import Callable, Sequence

from sks.base.errors import SksError, UsageError, explained
from sks.base.names import folded
from sks.base.prose import did_you_mean
from sks.library import Library
from sks.operations.connect import bridge_skill, hook_entry, ledger, mcp_entry
from sks.operations.connect.adopt import switching
from sks.operations.connect.ledger import Applied, Edits
from sks.operations.setup import adoption
from sks.operations.setup.adoption import Adoption
from sks.operations.setup.result import Outcome, Part, Setup
from sks.operations.triggers.listing import count_lacking
from sks.skills import additions, agents
from sks.skills.additions import Addition
from sks.skills.agents import Agent
from sks.storage import writing


def set_up(
    library: Library,
    names: Sequence[str] = (),
    *,
    keep: Sequence[str] = (),
    confirm: Callable[[Setup], object] | None = None,
    dry_run: bool = False,
) -> Setup:
    """Set up the named agents, or all that are installed. One that fails doesn't stop the others.

    The skills in `keep` stay listed, now and later. If anything would change, `confirm` gets the
    plan first, and raises to stop it.
    """
    chosen = _chosen(names)
    _require_skills(library, keep)
    additions.load()  # damage to the record would stop every agent, so it is reported once
    adoptions = [(agent, adoption.planned(library, agent, keep)) for agent in chosen]

    def attempt_all(dry_run: bool) -> Setup:
        return Setup([_attempt(agent, adopting, keep, dry_run) for agent, adopting in adoptions])

    result = attempt_all(dry_run=True)
    if not dry_run:
        if confirm and result.changed:
            confirm(result)
        with writing.exclusively():
            switching.keep_listed(keep)
            if result.changed:
                result = attempt_all(dry_run=False)
        library.sync()  # so that the first prompt's hook finds the index ready
    return result._replace(lacking_triggers=count_lacking(library))


def parts_of(changed: Sequence[Addition], has_skill: bool) -> list[Part]:
    """Return the parts that these additions belong to, and the bridge skill if it changes too."""
    purposes = {addition.purpose for addition in changed}
    changes: dict[Part, bool] = {
        "server": "server" in purposes,
        "hook": "hook" in purposes,
        "skill": has_skill,
    }
    return [part for part, is_changed in changes.items() if is_changed]


def skills_of(changed: Sequence[Addition]) -> list[str]:
    """Return the names of the skills that the switches among these additions are for."""
    return [addition.skill for addition in changed if addition.skill]


def _chosen(names: Sequence[str]) -> list[Agent]:
    if names:
        return list({agent.name: agent for agent in map(agents.named, names)}.values())
    found = [
        agent for agent in agents.installed() if agent.mcp or bridge_skill.unshared_folders(agent)
    ]
    if not found:
        raise UsageError("No agent was found. Name yours, as in `sks setup claude-code`.")
    return found


def _require_skills(library: Library, names: Sequence[str]) -> None:
    """Raise unless each is the name of a skill or of its folder, as a slip would hide the skill."""
    if not names:
        return
    paths = [os.path.dirname(skill.path) for skill in library.skills()]
    paths += [alias for alias, _ in library.aliases()]
    known = {skill.name for skill in library.skills()} | set(map(os.path.basename, paths))
    spellings = set(map(folded, known))
    for name in names:
        if folded(name) not in spellings:
            message = f"No skill is named {name!r}.{did_you_mean(name, known)}"
            raise SksError(message, "skill_not_found")


def _attempt(agent: Agent, adopting: Adoption, keep: Sequence[str], dry_run: bool) -> Outcome:
    try:
        return _set_up_one(agent, adopting, keep, dry_run)
    except (SksError, OSError) as error:
        return Outcome(agent, error=explained(error))


def _set_up_one(agent: Agent, adopting: Adoption, keep: Sequence[str], dry_run: bool) -> Outcome:
    """Make the changes in an order that never leaves the agent without a way to its skills."""
    hook = hook_entry.planned(agent, by_setup=True) if agent.hook else Edits()
    server = mcp_entry.planned(agent, by_setup=True) if agent.mcp else Edits()
    edits = Edits(
        add=[*hook.add, *server.add, *adopting.switches],
        drop=[*hook.drop, *server.drop, *adopting.taken_back, *switching.recorded(agent, keep)],
        erase=hook.erase,
    )
    applied = ledger.change(*edits, dry_run=True)  # a file that can't be edited stops all of it
    skill_paths: Sequence[str] = []
    if agent.hook or not agent.mcp:  # the others have the server's tools, and their own listing
        skill_paths = bridge_skill.install(agent, None, dry_run=dry_run, by_setup=True).paths
    if not dry_run:
        applied = ledger.change(*edits)
    return Outcome(
        agent,
        parts=parts_of(applied.added + applied.removed, has_skill=bool(skill_paths)),
        adopted=skills_of(applied.added),
        listed_again=skills_of(applied.removed),
        tokens_saved=adopting.tokens_saved,
        keeps_listing=adopting.keeps_listing,
        paths=[*applied.paths, *skill_paths],
        steps=_steps(agent, applied),
    )


def _steps(agent: Agent, applied: Applied) -> list[str]:
    steps = hook_entry.steps(agent, None, applied.paths)
    if applied.paths:
        steps += mcp_entry.steps(agent)
    if not agent.mcp and not shutil.which("sks"):
        steps.append(f"Put sks on your PATH, where {agent.title} looks for it.")
    return steps
