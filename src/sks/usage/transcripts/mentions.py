"""Finds the skills whose file or folder a tool call mentions, as a sign of possible use."""

import fnmatch
import os
import re
from collections.abc import Collection
from os.path import basename, dirname

from sks.base.text import fold_case
from sks.skills.skill import Skill

_WORD = re.compile(r"\w+(?:[.-]+\w+)*")
_IN_SKILLS_FOLDER = re.compile(r"""skills[/\\]+([^\s/\\"']{1,200})""")
"""Takes `{lint,review}` from `.claude/skills/{lint,review}/notes.md`."""
_FOLDER_GLOB = re.compile(
    r"skills[/\\]([\w.*?-]{1,99})[/\\][\w*]|(?<![\w.*?-])([\w.*?-]{1,99})[/\\]skill\.md"
)
"""Takes `rev*` from `skills/rev*/notes.md` and from `rev*/skill.md`."""


class MentionFinder:
    def __init__(self, skills: Collection[Skill]) -> None:
        paths = {skill.path for skill in skills if skill.folder}
        link_targets = set(map(os.path.realpath, paths)) - paths
        folders = map(dirname, paths | link_targets)
        self._names = {longest_word(basename(folder)) for folder in folders}
        parents = {skill.root for skill in skills}
        parents.update(dirname(dirname(path)) for path in link_targets)
        self._context_words = {"skill", *(fold_case(basename(folder)) for folder in parents)}

    def find(self, call: str) -> set[str]:
        """Return the skill folder names in a call that also mentions "skill" or a skills folder.

        For example, `for n in lint review; do cat $SKILLS/$n/*; done` mentions two skills. Whatever
        follows `skills/` counts even if it is not in this library, and so does `rev*/SKILL.md`.
        """
        text = fold_case(call)
        if not any(word in text for word in self._context_words):
            return set()
        names = self._names.intersection(_WORD.findall(text))
        names.update(_WORD.findall(" ".join(_IN_SKILLS_FOLDER.findall(text))))
        for glob in {"".join(groups) for groups in _FOLDER_GLOB.findall(text)}:
            if "*" in glob or "?" in glob:
                names.update(fnmatch.filter(self._names, glob))
        return names


def longest_word(name: str) -> str:
    """Return the name or, if it has spaces or symbols, its longest word."""
    return str(max(_WORD.findall(fold_case(name)), key=len, default=""))
