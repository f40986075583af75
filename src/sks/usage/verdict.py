"""Decides which skills are unused. The report, `--prune` and the web page all take this verdict.

"Unused" needs evidence: no sign of use, in enough conversations of each agent that lists it.
"""

import os
from collections import defaultdict
from functools import cache, cached_property

from sks import agents
from sks.agents.agent import Agent
from sks.agents.claude_code import ClaudeCode
from sks.agents.settings import AgentSettings, user_path
from sks.base import git, places
from sks.base.paths import is_inside, lineage
from sks.base.text import composed, folded
from sks.formats.values import table_at
from sks.library import Library, own_loads
from sks.library.counts import Counts
from sks.library.uses import hashed, is_in_project, last_part
from sks.setup import mcp_entry
from sks.skills.config import Config
from sks.skills.listing import recorded_additions
from sks.skills.skill import BRIDGE_NAMES, Skill
from sks.storage.store import installed_skill
from sks.usage.report import DAY_SECONDS, Report, SkillUsage, Verdict, report
from sks.usage.transcripts import READERS
from sks.usage.transcripts.mentions import longest_word

LEAST_CONVERSATIONS = 20
LEAST_DAYS = 7


def judged_report(
    library: Library, counts: Counts | None, since: int = 0, agent: Agent | None = None
) -> Report:
    """Return the report with a verdict on each skill. An `agent` narrows all but the verdicts."""
    whole = report(library, counts, since)
    judge = _Judge(library, counts or Counts(), whole, since)
    verdicts = {row.skill.path: judge.verdict_on(row) for row in whole.rows}
    found = report(library, counts, since, agent) if agent else whole
    for row in found.rows:
        row.verdict, row.blocked_by = verdicts[row.skill.path]
    return found


class _Judge:
    def __init__(self, library: Library, counts: Counts, found: Report, since: int) -> None:
        self._library = library
        self._counts = counts
        self._report = found
        self._since = since
        self._settings = AgentSettings(library.project)
        self._links = defaultdict(list)
        for alias, known in library.aliases():
            self._links[known].append(alias)
        self._users_roots = {root.path for root in Config(None, []).roots}
        self._built_in = [folder for agent in agents.AGENTS for folder in agent.built_in_folders()]
        additions = recorded_additions(self._settings)
        self._kept = {*BRIDGE_NAMES, *map(folded, additions.kept_listed if additions else [])}
        self._doubted = {*found.silent_agents, *(one.agent for one in found.unread)}
        self._loads_folder = own_loads.folder()
        self._cutoff = cache(self._install_cutoff)
        self._tracked = cache(git.tracked)

    def verdict_on(self, row: SkillUsage) -> tuple[Verdict, set[str]]:
        """Return the verdict, and the names of the agents that keep it from being `unused`."""
        skill = row.skill
        if row.uses:
            return "used", set()
        if skill.disabled:
            return "disabled", set()
        is_built_in = any(is_inside(skill.path, folder) for folder in self._built_in)
        if not skill.folder or is_built_in or folded(skill.name) in self._kept:
            return "exempt", set()  # people run scripts where no transcript shows it
        paths = [path for path in lineage(skill.path) if is_inside(path, skill.root)]
        links = [link for path in paths for link in self._links.get(path, [])]
        if self._latest_sign_of_use(skill, links) > self._since:
            return "possibly_used", set()

        listed_by = set(row.costs)
        # A skill that no agent lists can be found by any of them, through `sks search`.
        can_use = (listed_by or set(READERS)) | self._connected
        if unseen := can_use - READERS.keys():
            return "unseen_client", unseen
        if doubted := can_use & self._doubted:
            return "doubtful_transcripts", doubted
        changed = _last_change(skill, paths, links)
        is_local = skill.root not in self._users_roots
        with_evidence = {name for name in READERS if changed < self._cutoff(name, is_local)}
        without_evidence = listed_by - with_evidence
        if without_evidence or not with_evidence:
            return "too_little_evidence", without_evidence
        if self._is_tracked_by_git(skill):
            return "tracked_by_git", set()
        return "unused", set()

    @cached_property
    def _connected(self) -> set[str]:
        """The agents that can reach every skill through `sks`."""
        return {
            agent.name
            for agent in agents.AGENTS
            if agent.own_hooks(self._settings) or mcp_entry.found(agent, self._settings)
        }

    @cached_property
    def _latest_by_name(self) -> dict[str, float]:
        """The latest mention or load of each hashed name, in any project and any agent.

        Another project's skill counts too, because Gemini CLI's switch goes by name.
        """
        signs: list[tuple[str, float]] = [*self._counts.mentions.items()]
        for group in self._counts.loads:
            signs.append((hashed(group.reference), max(group.times.values(), default=0)))
        counters = table_at(self._settings.values(user_path(ClaudeCode.mcp.user)), "skillUsage")
        for name in counters:  # they outlast its transcripts
            if isinstance(milliseconds := table_at(counters, name).get("lastUsedAt"), int):
                signs.append((hashed(name), milliseconds // 1000))
        return dict(sorted(signs))  # of a name's times, the latest comes last and stays

    def _latest_sign_of_use(self, skill: Skill, links: list[str]) -> float:
        paths = [skill.name, skill.path, os.path.realpath(skill.path), *links]
        names = set(map(last_part, paths))
        names |= set(map(longest_word, names))
        times = [self._latest_by_name.get(hashed(name), 0) for name in names]
        return max(*times, own_loads.last_load_time(skill.name, self._loads_folder))

    def _install_cutoff(self, agent: str, is_local: bool) -> int:
        """Return the time before which a skill must have been here to have had its chance, or 0.

        Only conversations that could have loaded it count: those with this config folder, and for
        a skill or plugin that only this project has, those in this project.
        """
        home = user_path(READERS[agent].agent.home)
        own = [one for one in self._report.conversations if one.home == home]
        is_here = cache(lambda folder: is_in_project(folder, self._library.project))
        starts = [one.started for one in own if not is_local or is_here(one.folder)]
        if len(starts) < LEAST_CONVERSATIONS:
            return 0
        latest = min(starts[-LEAST_CONVERSATIONS], starts[-1] - LEAST_DAYS * DAY_SECONDS)
        return max((start for start in starts if start <= latest), default=0)

    def _is_tracked_by_git(self, skill: Skill) -> bool:
        """Tell whether disabling it would change a file that git tracks: its own, or its lock."""
        paths = [skill.path]
        if installed := installed_skill(self._library.project, skill.path):
            paths.append(installed.store.lock_path)
        for path in map(os.path.realpath, paths):
            top = places.git_root(path)
            if top and composed(path) in self._tracked(top):
                return True
        return False


def _last_change(skill: Skill, paths: list[str], links: list[str]) -> float:
    """Return when the skill, or a link to it, last came here or changed. `paths` lead to it.

    Unpacking and copying can keep a file's old time of modification, but not its `ctime`.
    """
    own = [skill.path, os.path.realpath(skill.path), os.path.dirname(skill.path)]
    try:
        times = [os.lstat(path).st_ctime for path in [*own, *links]]
        # A folder that was moved has only a new ctime. One that got an entry has a new mtime too.
        folders = map(os.lstat, paths)
        return max(times + [one.st_ctime for one in folders if one.st_ctime != one.st_mtime])
    except OSError:
        return float("inf")
