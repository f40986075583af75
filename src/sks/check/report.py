"""Runs every rule, and decides whether the check passes."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.iterables import first_by_key
from sks.base.paths import is_inside, make_realpath_cache
from sks.check import each_skill, named_paths, skill_rules
from sks.check.accepted import filter_accepted
from sks.check.authorship import Authorship
from sks.check.library_rules import find_shadowed, find_too_many_tools, find_unindexed_problems
from sks.check.similar_descriptions import SIMILAR_DESCRIPTION_RULE, find_similar_descriptions
from sks.check.skipped_by_add import find_add_omissions
from sks.check.skipped_by_agents import find_skipped_by_agents
from sks.config.settings import Config
from sks.library import Library, lookup, packages
from sks.skills import tagging
from sks.skills.document import SkillDocument
from sks.skills.problem import Problem
from sks.skills.scan.headerless_scripts import make_headerless_scripts_hint
from sks.skills.scan.path_hints import no_skills_error

_SYMLINK_RULES = ("untrusted-path", "dangling-link")


class CheckReport(NamedTuple):
    problems: list[Problem]
    strict: bool
    failure: SksError | None = None
    """Set if there was nothing to check, and that is an error."""
    accepted: Sequence[Problem] = ()
    """The findings that the project has accepted, which are not in `problems`."""
    personal: frozenset[Problem] = frozenset()
    """For a strict check of a project, the findings in the user's skills, which can't fail it."""
    minor_third_party: frozenset[Problem] = frozenset()
    """The findings in other people's skills that are not risks and fail nothing."""

    @property
    def passed(self) -> bool:
        """Whether the user's own files have no errors and, if strict, no warnings."""
        return not self.failure and not any(map(self.fails_on, self.problems))

    def fails_on(self, problem: Problem) -> bool:
        fatal = ("error", "warning") if self.strict else ("error",)
        return problem.severity in fatal and not (
            problem.is_third_party or problem in self.personal
        )


def run_check(
    library: Library, references: list[str] | None = None, *, strict: bool = False
) -> CheckReport:
    """Check these files, folders and skill names, or else the library and a monorepo's packages."""
    paths = named_paths.resolve_names(library, references or [])
    skill_count, problems = _find_problems(library, paths)
    accepted = set()
    readable, unreadable = ([], []) if paths else packages.list_packages(library)
    problems += unreadable
    for package in readable:
        count, found = _find_problems(package, [], is_package=True)
        skill_count, problems = skill_count + count, problems + found
        accepted |= filter_accepted(package.project, found)
    problems = _drop_duplicate_findings(problems)
    accepted |= filter_accepted(library.project, problems)
    authorship = Authorship(library)
    # A file that is named explicitly can fail the check, wherever it is.
    marked = [
        _set_third_party(problem, not paths and authorship.is_third_party(problem))
        for problem in problems
        if problem not in accepted
    ]
    personal = frozenset(filter(authorship.is_personal, marked if strict and not paths else ()))
    failure = (
        no_skills_error(library.config()) if strict and not skill_count and not paths else None
    )
    report = CheckReport(sorted(marked), strict, failure, sorted(accepted), personal)
    minor = frozenset(
        problem
        for problem in marked
        if problem.is_third_party or authorship.is_installed(problem.path)
        if not (problem.rule.startswith("risk") or report.fails_on(problem))
    )
    return report._replace(minor_third_party=minor)


def _set_third_party(problem: Problem, is_third_party: bool) -> Problem:
    if problem.is_third_party == is_third_party:  # saves copying thousands of findings
        return problem
    return problem._replace(is_third_party=is_third_party)


def _find_problems(
    library: Library, paths: list[str], is_package: bool = False
) -> tuple[int, list[Problem]]:
    """Return the number of skills checked, and the findings."""
    config = library.config()
    if not config.cache_ttl_seconds:
        library.sync()
    skills = indexed = library.skills()
    allowed = tagging.load_allowed_tags(config)
    problems = [*library.problems(), *find_shadowed(skills)]
    if paths:
        skills, problems = named_paths.select_skills(
            config, paths, skills, problems, partial(packages.is_scanned_by_package, library)
        )
        problems += find_add_omissions(paths, config.max_file_size, problems)
    else:
        problems += find_unindexed_problems(
            library, config, library.start if is_package else library.project
        )
    if is_package:
        skills = [skill for skill in skills if is_inside(skill.path, library.start)]
        problems = [problem for problem in problems if is_inside(problem.path, library.start)]
    problems += [*find_too_many_tools(skills), *find_skipped_by_agents(library, skills)]
    own_folders = [root.path for root in config.roots if root.owner in ("config", "sks")]
    if hint := make_headerless_scripts_hint(config, paths or own_folders):
        library.notify(hint)
    own = each_skill.check_skills(library, skills, allowed)
    if SIMILAR_DESCRIPTION_RULE not in config.disabled_rules:
        problems += find_similar_descriptions(skills, indexed, own.descriptions)
    return len(skills), _drop_disabled_rules(config, own.problems + problems)


def _drop_duplicate_findings(problems: list[Problem]) -> list[Problem]:
    """Drop the findings that were found again through a symlink."""
    real_path = make_realpath_cache()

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
        config, own + each_skill.check_document(document, tagging.load_allowed_tags(config))
    )


def _drop_disabled_rules(config: Config, problems: list[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.rule not in config.disabled_rules]
