"""Decides which skills are unused, for the report, `--prune` and the web page alike.

"Unused" needs evidence: no sign of use, in enough conversations of each agent that lists the skill.
"""

import os
from collections import defaultdict
from functools import cache, cached_property

from sks import agents
from sks.agents.agent import Agent
from sks.agents.claude_code import ClaudeCode
from sks.agents.overrides import load_additions
from sks.agents.settings import AgentSettings, expand_user_path
from sks.base import app_paths, git
from sks.base.paths import is_inside, self_and_ancestors
from sks.base.platforms import HAS_CHANGE_TIME
from sks.base.text import fold_case, to_nfc
from sks.config.settings import Config
from sks.formats.values import dict_at
from sks.install.state.store import find_installed
from sks.library import Library
from sks.skills.skill import BRIDGE_NAMES, Skill
from sks.usage import loads_via_sks
from sks.usage.attribution import hash_reference, is_in_project, normalize_reference
from sks.usage.counts import UsageFile
from sks.usage.report import DAY_SECONDS, SkillUsage, UsageReport, Verdict, build_report
from sks.usage.transcripts import READERS
from sks.usage.transcripts.mentions import longest_word

MIN_CONVERSATIONS = 20
MIN_DAYS = 7


def report_with_verdicts(
    library: Library, counts: UsageFile | None, since: int = 0, agent: Agent | None = None
) -> UsageReport:
    """Build the report. `agent` filters the counts, but verdicts consider all agents."""
    whole = build_report(library, counts, since)
    rules = _VerdictRules(library, counts or UsageFile(), whole, since)
    verdicts = {row.skill.path: rules.decide_verdict(row) for row in whole.rows}
    found = build_report(library, counts, since, agent) if agent else whole
    for row in found.rows:
        row.verdict, row.blocked_by = verdicts[row.skill.path]
    return found


class _VerdictRules:
    def __init__(self, library: Library, counts: UsageFile, found: UsageReport, since: int) -> None:
        self._library = library
        self._counts = counts
        self._report = found
        self._since = since
        self._settings = AgentSettings(library.project)
        self._links = defaultdict(list)
        for alias, known in library.list_path_aliases():
            self._links[known].append(alias)
        self._user_roots = {root.path for root in Config(None, []).roots}
        self._built_in = [folder for agent in agents.AGENTS for folder in agent.built_in_folders()]
        additions = load_additions(self._settings)
        self._kept = {*BRIDGE_NAMES, *map(fold_case, additions.kept_listed if additions else [])}
        self._doubted = {*found.agents_without_loads, *(item.agent for item in found.unread)}
        self._loads_folder = loads_via_sks.loads_dir()
        self._cutoff = cache(self._install_cutoff)
        self._tracked = cache(git.list_tracked_paths)

    def decide_verdict(self, row: SkillUsage) -> tuple[Verdict, set[str]]:
        """Return the verdict, and the agents that prevent it from being `unused`."""
        skill = row.skill
        if row.uses:
            return "used", set()
        if skill.disabled:
            return "disabled", set()
        is_built_in = any(is_inside(skill.path, folder) for folder in self._built_in)
        if not skill.folder or is_built_in or fold_case(skill.name) in self._kept:
            return "exempt", set()  # scripts are also run outside any transcript
        paths = [path for path in self_and_ancestors(skill.path) if is_inside(path, skill.root)]
        links = [link for path in paths for link in self._links.get(path, [])]
        if self._find_latest_sign_of_use(skill, links) > self._since:
            return "possibly_used", set()

        listed_by = set(row.costs)
        # A skill that no agent lists can be found by any of them, through `sks search`.
        can_use = (listed_by or set(READERS)) | self._connected
        if unseen := can_use - READERS.keys():
            return "unseen_client", unseen
        if doubted := can_use & self._doubted:
            return "doubtful_transcripts", doubted
        changed = _find_last_change_time(skill, paths, links)
        is_local = skill.root not in self._user_roots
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
            if agent.find_sks_hooks(self._settings) or agent.has_sks_server(self._settings)
        }

    @cached_property
    def _latest_by_name(self) -> dict[str, float]:
        """The time of the latest mention or load for each hashed name, in any project or agent.

        Other projects count too, because Gemini CLI disables skills by name.
        """
        signs: list[tuple[str, float]] = [*self._counts.mentions.items()]
        for group in self._counts.loads:
            signs.append((hash_reference(group.reference), max(group.times.values(), default=0)))
        counters = dict_at(self._settings.read(expand_user_path(ClaudeCode.mcp.user)), "skillUsage")
        for name in counters:  # these outlive its transcripts
            if isinstance(milliseconds := dict_at(counters, name).get("lastUsedAt"), int):
                signs.append((hash_reference(name), milliseconds // 1000))
        return dict(sorted(signs))  # sorted, so each name keeps its latest time

    def _find_latest_sign_of_use(self, skill: Skill, links: list[str]) -> float:
        paths = [skill.name, skill.path, os.path.realpath(skill.path), *links]
        names = set(map(normalize_reference, paths))
        names |= set(map(longest_word, names))
        times = [self._latest_by_name.get(hash_reference(name), 0) for name in names]
        return max(*times, loads_via_sks.read_last_load_time(skill.name, self._loads_folder))

    def _install_cutoff(self, agent: str, is_local: bool) -> int:
        """Return the time before which a skill must have been installed to be judged, or 0.

        Only conversations that could have loaded it count: those with this config folder and, for a
        project's skill or plugin, those in this project.
        """
        home = expand_user_path(READERS[agent].agent.home)
        own = [item for item in self._report.conversations if item.home == home]
        is_here = cache(lambda folder: is_in_project(folder, self._library.project))
        starts = [item.started for item in own if not is_local or is_here(item.folder)]
        if len(starts) < MIN_CONVERSATIONS:
            return 0
        latest = min(starts[-MIN_CONVERSATIONS], starts[-1] - MIN_DAYS * DAY_SECONDS)
        return max((start for start in starts if start <= latest), default=0)

    def _is_tracked_by_git(self, skill: Skill) -> bool:
        """Return whether disabling it would change a tracked file: its own, or its lock file."""
        paths = [skill.path]
        if installed := find_installed(self._library.project, skill.path):
            paths.append(installed.store.lock_path)
        for path in map(os.path.realpath, paths):
            top = app_paths.git_root(path)
            if top and to_nfc(path) in self._tracked(top):
                return True
        return False


def _find_last_change_time(skill: Skill, paths: list[str], links: list[str]) -> float:
    """Return when the skill, or a symlink to it, was last installed or changed.

    Unpacking and copying can preserve an old `mtime`, so this also uses `ctime`. On Windows that
    is the time of creation, which a move keeps, so any new entry in a parent folder counts.
    """
    own = [skill.path, os.path.realpath(skill.path), os.path.dirname(skill.path)]
    try:
        items, folders = list(map(os.lstat, [*own, *links])), list(map(os.lstat, paths))
    except OSError:
        return float("inf")
    if not HAS_CHANGE_TIME:
        return max(max(item.st_ctime, item.st_mtime) for item in items + folders)
    # A moved folder has only a new ctime. One that gained an entry has a new mtime too.
    moved = [item for item in folders if item.st_ctime != item.st_mtime]
    return max(item.st_ctime for item in items + moved)
