"""Gathers the findings of every rule, and decides whether the check has passed."""

from typing import NamedTuple

from sks.base.errors import SksError
from sks.library import Library, lookup
from sks.operations.check import as_source, library_rules, lookalikes, named_paths, risk, rules
from sks.skills import allowed_tags
from sks.skills.config import Config
from sks.skills.document import Document
from sks.skills.problem import Problem
from sks.skills.scan import survey
from sks.skills.scan.elsewhere import nothing_found
from sks.skills.skill import Skill


class Report(NamedTuple):
    problems: list[Problem]
    strict: bool
    failure: SksError | None = None
    """Set when there was nothing to judge, and that is a failure. The problems may say why."""

    @property
    def passed(self) -> bool:
        """Tell whether the user's own files are free of errors and, if strict, of warnings."""
        if self.failure:
            return False
        fatal = ("error", "warning") if self.strict else ("error",)
        own = [problem for problem in self.problems if not problem.foreign]
        return not any(problem.severity in fatal for problem in own)


def check(library: Library, paths: list[str] | None = None, *, strict: bool = False) -> Report:
    """Check these files and folders or, without any, the whole library."""
    config = library.config()
    if not config.cache_ttl_seconds:
        library.sync()
    skills = indexed = library.skills()
    allowed = allowed_tags.load(config)
    problems = [*library.problems(), *library_rules.shadowed(skills)]
    if paths:
        skills, problems = named_paths.select(config, paths, skills, problems)
        problems += as_source.notes(paths, config.max_file_size, problems)
    else:
        problems += library_rules.beyond_the_index(library, config)
    problems += library_rules.too_many_tools(skills)
    own_folders = [root.path for root in config.roots if root.owner in ("config", "sks")]
    if hint := survey.hint(config, paths or own_folders):
        library.notify(hint)
    if lookalikes.RULE not in config.disabled_rules:
        problems += lookalikes.findings(skills, indexed)
    problems = _enabled(config, problems + _in_skills(library, skills, allowed))

    if paths:  # whoever names a file wants it judged, wherever it is
        return Report(sorted({problem._replace(foreign=False) for problem in problems}), strict)
    marked = {problem._replace(foreign=is_foreign(config, problem)) for problem in problems}
    failure = nothing_found(config) if strict and not skills else None
    return Report(sorted(marked), strict, failure)


def errors(library: Library) -> list[Problem]:
    """Return the errors that `check` finds in the library, without its slow search for warnings."""
    skills = library.skills()
    problems = [*library.problems(), *library_rules.shadowed(skills)]
    for skill in library.progress(skills, len(skills), "Checking"):
        try:
            problems += rules.format_findings(Document.of(skill))
        except SksError:
            continue  # it went away meanwhile
    enabled = _enabled(library.config(), problems)
    return sorted({problem for problem in enabled if problem.severity == "error"})


def about(library: Library, document: Document) -> list[Problem]:
    """Return the findings for one skill, but for those that take a look at every other."""
    config = library.config()
    skill = document.skill
    namesakes = lookup.named(library.skills(thorough=False), skill.name)
    general = [*library.snapshot().problems(), *library_rules.shadowed(namesakes)]
    own = [problem for problem in general if problem.path == skill.path]
    return _enabled(config, own + _in_document(document, allowed_tags.load(config)))


def _in_skills(library: Library, skills: list[Skill], allowed: set[str] | None) -> list[Problem]:
    problems = []
    for skill in library.progress(skills, len(skills), "Checking"):
        try:
            problems += _in_document(Document.of(skill), allowed)
        except SksError:
            continue  # it went away meanwhile
    return problems


def _in_document(document: Document, allowed: set[str] | None) -> list[Problem]:
    """Return what one skill shows by itself, besides what reading its header reported."""
    return [*rules.findings(document, allowed), *risk.in_skill(document)]


def _enabled(config: Config, problems: list[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.rule not in config.disabled_rules]


def is_foreign(config: Config, problem: Problem) -> bool:
    """Tell whether the finding is in other people's files, and so fails nothing."""
    root = config.root_of(problem.path)
    return problem.foreign or (root is not None and root.foreign)
