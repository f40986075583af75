"""Runs every rule, and decides whether the check passes."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.iterables import first_by_key
from sks.base.paths import self_and_ancestors
from sks.check import named_paths, skill_rules
from sks.check.accepted import filter_accepted
from sks.check.library_rules import find_shadowed, find_too_many_tools, find_unindexed_problems
from sks.check.similar_descriptions import SIMILAR_DESCRIPTION_RULE, find_similar_descriptions
from sks.check.skipped_by_add import find_add_omissions
from sks.config.settings import Config
from sks.install.state.lockfile import LockEntry
from sks.install.state.store import Store
from sks.library import Library, lookup
from sks.risks import scan
from sks.skills import tagging
from sks.skills.document import SkillDocument
from sks.skills.problem import Problem
from sks.skills.scan.headerless_scripts import make_headerless_scripts_hint
from sks.skills.scan.path_hints import no_skills_error
from sks.skills.skill import Skill

_SYMLINK_RULES = ("untrusted-path", "dangling-link")


class CheckReport(NamedTuple):
    problems: list[Problem]
    strict: bool
    failure: SksError | None = None
    """Set if there was nothing to check, and that is an error."""
    accepted: Sequence[Problem] = ()
    """The findings that the project has accepted, which are not in `problems`."""

    @property
    def passed(self) -> bool:
        """Whether the user's own files have no errors and, if strict, no warnings."""
        return not self.failure and not any(map(self.fails_on, self.problems))

    def fails_on(self, problem: Problem) -> bool:
        fatal = ("error", "warning") if self.strict else ("error",)
        return problem.severity in fatal and not problem.is_third_party


def run_check(
    library: Library, paths: list[str] | None = None, *, strict: bool = False
) -> CheckReport:
    """Check these files and folders, or the whole library."""
    config = library.config()
    if not config.cache_ttl_seconds:
        library.sync()
    skills = indexed = library.skills()
    allowed = tagging.load_allowed_tags(config)
    problems = [*library.problems(), *find_shadowed(skills)]
    if paths:
        skills, problems = named_paths.select_skills(config, paths, skills, problems)
        problems += find_add_omissions(paths, config.max_file_size, problems)
    else:
        problems += find_unindexed_problems(library, config)
    problems += find_too_many_tools(skills)
    own_folders = [root.path for root in config.roots if root.owner in ("config", "sks")]
    if hint := make_headerless_scripts_hint(config, paths or own_folders):
        library.notify(hint)
    if SIMILAR_DESCRIPTION_RULE not in config.disabled_rules:
        problems += find_similar_descriptions(skills, indexed)
    problems = _drop_duplicate_findings(
        _drop_disabled_rules(config, _check_skills(library, skills, allowed) + problems)
    )
    accepted = filter_accepted(library.project, problems)
    # A file that is named explicitly can fail the check, wherever it is.
    marked = [
        problem._replace(is_third_party=not paths and is_in_third_party_folder(config, problem))
        for problem in problems
        if problem not in accepted
    ]
    failure = no_skills_error(config) if strict and not skills and not paths else None
    return CheckReport(sorted(marked), strict, failure, sorted(accepted))


def find_minor_third_party(library: Library, report: CheckReport) -> set[Problem]:
    """Return the findings in other people's skills that are not risks and fail nothing."""
    installed = {
        store.installed_folder(name, entry)
        for store in (Store(), Store(library.project))
        for name, entry in _load_lock_entries(store).items()
    }
    return {
        problem
        for problem in report.problems
        if problem.is_third_party or not installed.isdisjoint(self_and_ancestors(problem.path))
        if not (problem.rule.startswith("risk") or report.fails_on(problem))
    }


def _load_lock_entries(store: Store) -> dict[str, LockEntry]:
    try:
        return store.load_lock().skills
    except SksError:
        return {}  # the commands that need the lock file report the damage


def _drop_duplicate_findings(problems: list[Problem]) -> list[Problem]:
    """Drop the findings that were found again through a symlink."""
    real_path = lru_cache(maxsize=None)(os.path.realpath)

    def identity(problem: Problem) -> tuple[object, ...]:
        path = problem.path if problem.rule in _SYMLINK_RULES else real_path(problem.path)
        return path, problem.line, problem.rule, problem.cause

    return list(first_by_key(problems, identity).values())


def find_errors(library: Library) -> list[Problem]:
    """Return only the errors in the library, skipping the slow search for warnings."""
    skills = library.skills()
    problems = [*library.get_snapshot().problems(), *find_shadowed(skills)]
    for skill in [skill for skill in skills if skill.violates_spec]:
        try:
            problems += skill_rules.check_format(SkillDocument.read(skill))
        except SksError:
            continue  # deleted since it was indexed
    enabled = _drop_disabled_rules(library.config(), problems)
    return sorted({problem for problem in enabled if problem.severity == "error"})


def check_one_skill(library: Library, document: SkillDocument) -> list[Problem]:
    """Return the findings for one skill, skipping the rules that compare it with all others."""
    config = library.config()
    skill = document.skill
    same_name = lookup.find_by_name(library.skills(thorough=False), skill.name)
    general = [*library.get_snapshot().problems(), *find_shadowed(same_name)]
    own = [problem for problem in general if problem.path == skill.path]
    return _drop_disabled_rules(
        config, own + _check_document(document, tagging.load_allowed_tags(config))
    )


def _check_skills(library: Library, skills: list[Skill], allowed: set[str] | None) -> list[Problem]:
    problems = []
    for skill in library.progress(skills, len(skills), "Checking"):
        try:
            problems += _check_document(SkillDocument.read(skill), allowed)
        except SksError:
            continue  # deleted since it was indexed
    return problems


def _check_document(document: SkillDocument, allowed: set[str] | None) -> list[Problem]:
    return [*skill_rules.check_skill(document, allowed), *scan.scan_skill(document)]


def _drop_disabled_rules(config: Config, problems: list[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.rule not in config.disabled_rules]


def is_in_third_party_folder(config: Config, problem: Problem) -> bool:
    """Findings in other people's files never fail the check."""
    root = config.find_root_containing(problem.path)
    return problem.is_third_party or (root is not None and root.is_third_party)
