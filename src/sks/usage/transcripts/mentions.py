"""Finds the skills whose file or folder a tool call mentions, however the call is put together."""

import fnmatch
import os
import re
from collections.abc import Collection

from sks.base.text import folded
from sks.skills.skill import Skill

_WORD = re.compile(r"\w+(?:[.-]+\w+)*")
_IN_SKILLS_FOLDER = re.compile(r"""skills[/\\]+([^\s/\\"']{1,200})""")
_BEFORE_SKILL_MD = re.compile(r"(?<![\w.*?-])([\w.*?-]{1,200})[/\\]+skill\.md")


class Mentions:
    def __init__(self, skills: Collection[Skill]) -> None:
        self._names = {key_word(os.path.basename(skill.folder)) for skill in skills if skill.folder}
        self._signs = {"skill", *{folded(os.path.basename(skill.root)) for skill in skills}}

    def find(self, call: str) -> set[str]:
        """Return the folder names in a call that also has "skill" or a scan path's name.

        So `for n in lint review; do cat $SKILLS/$n/*; done` mentions two skills. What follows
        `skills/` counts even if it is in another project's library, and so does `rev*/SKILL.md`.
        """
        text = folded(call)
        if not any(sign in text for sign in self._signs):
            return set()
        names = self._names.intersection(_WORD.findall(text))
        names.update(_WORD.findall(" ".join(_IN_SKILLS_FOLDER.findall(text))))
        for pattern in set(_BEFORE_SKILL_MD.findall(text)):
            is_glob = "*" in pattern or "?" in pattern
            names.update(fnmatch.filter(self._names, pattern) if is_glob else [pattern])
        return names


def key_word(name: str) -> str:
    """Return the name or, if it has spaces or symbols, its longest word."""
    return str(max(_WORD.findall(folded(name)), key=len, default=""))
