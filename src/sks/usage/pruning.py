"""Decides which unused skills have had a fair chance, so that `--prune` may offer them."""

import os
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from sks import agents
from sks.agents.settings import AgentSettings
from sks.base.paths import is_inside, lineage
from sks.base.text import count, folded
from sks.library import Library
from sks.library.uses import hashed, is_in_project, last_part
from sks.skills.listing import recorded_additions
from sks.skills.skill import Skill
from sks.usage.report import Report, SkillUsage, day_of
from sks.usage.transcripts import READERS

LEAST_CONVERSATIONS = 20
LEAST_DAYS = 7
_DAY = 24 * 3600
ENOUGH = f"{LEAST_CONVERSATIONS} conversations over {LEAST_DAYS} days"


class Offer(NamedTuple):
    rows: list[SkillUsage]
    notes: list[str]
    """Why there are no more, and what the evidence leaves out."""
    since: str = ""
    """The day of the first conversation."""


def offer(library: Library, report: Report) -> Offer:
    """Return the unused skills that enough conversations could have loaded."""
    if report.unread:
        day_after = day_of(report.unread[-1].modified + _DAY)
        cause = "No skill is offered, as any may be used in a transcript that was not understood."
        return Offer([], [f"{cause} To judge by the later ones, add --since {day_after}."])
    if not is_enough(report):
        so_far = count(len(report.conversations), "conversation")
        return Offer([], [f"There is too little to judge by: {so_far}. It takes {ENOUGH}."])

    is_here = cache(lambda folder: is_in_project(folder, library.project))
    aliases = defaultdict(list)
    for alias, known in library.aliases():
        aliases[known].append(alias)

    @cache
    def deadline(listers: frozenset[str], is_of_project: bool) -> int:
        """Only an agent that lists a skill can judge it, and a project's only in that project."""
        fitting = [one for one in report.conversations if not listers or one.agent in listers]
        starts = [one.started for one in fitting if not is_of_project or is_here(one.folder)]
        return _latest_fair_arrival(starts)

    def is_judged(row: SkillUsage) -> bool:
        latest = deadline(frozenset(row.costs), row.skill.scope == "project")
        return _arrival(row.skill, aliases) < latest

    unused = [row for row in _not_exempt(report.unused) if not _has_used_namesake(row, report)]
    rows = list(filter(is_judged, unused))
    notes = report.doubts()
    if waiting := len(unused) - len(rows):
        lack = f"that have not had {ENOUGH} since they were added or changed"
        notes.append(f"Left out: {waiting:,} of the unused skills, {lack}.")
    for name in sorted({lister for row in rows for lister in row.costs} - READERS.keys()):
        title = agents.named(name).title
        notes.append(f"{title} lists some of these too, and sks can't see what is used there.")
    if not unused:
        notes.append("There is no unused skill to offer.")
    return Offer(rows, notes, day_of(report.conversations[0].started))


def is_enough(report: Report) -> bool:
    return bool(_latest_fair_arrival([one.started for one in report.conversations]))


def _latest_fair_arrival(starts: list[int]) -> int:
    """Return the latest of these sorted times from which enough conversations follow, or 0."""
    if len(starts) < LEAST_CONVERSATIONS:
        return 0
    latest = min(starts[-LEAST_CONVERSATIONS], starts[-1] - LEAST_DAYS * _DAY)
    return max((start for start in starts if start <= latest), default=0)


def _not_exempt(rows: list[SkillUsage]) -> list[SkillUsage]:
    """Leave out what comes with an agent, and what `--except` keeps for its description's sake.

    Scripts stay too: no agent lists them, and people run them where no transcript shows it.
    """
    built_in = [folder for agent in agents.AGENTS for folder in agent.built_in_folders()]
    record = recorded_additions(AgentSettings())
    kept = set(map(folded, record.kept_listed if record else []))
    return [
        row
        for row in rows
        if row.skill.folder
        and folded(row.skill.name) not in kept
        and not any(is_inside(row.skill.path, folder) for folder in built_in)
    ]


def _has_used_namesake(row: SkillUsage, report: Report) -> bool:
    """Gemini CLI's switch goes by name, so it would also hide another project's skill."""
    spellings = (last_part(row.skill.name), hashed(row.skill.name))
    return not row.last_ever and not report.references.isdisjoint(spellings)


def _arrival(skill: Skill, aliases: dict[str, list[str]]) -> float:
    """Return when the skill, or a link to it, last came here or changed.

    Unpacking and copying can keep a file's old time of modification, but not its `ctime`.
    """
    holders = [path for path in lineage(skill.path) if is_inside(path, skill.root)]
    links = [link for path in holders for link in aliases.get(path, [])]
    own = [skill.path, os.path.realpath(skill.path), *filter(None, [skill.folder])]
    try:
        times = [os.lstat(path).st_ctime for path in [*own, *links]]
        # A folder that was moved has only a new ctime. One that got an entry has a new mtime too.
        folders = map(os.lstat, holders)
        return max(times + [one.st_ctime for one in folders if one.st_ctime != one.st_mtime])
    except OSError:
        return float("inf")
