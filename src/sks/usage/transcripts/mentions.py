"""Finds the skills whose file or folder a tool call mentions, however the call is put together."""

import fnmatch
import os
import re
from collections.abc import Collection

from sks.base.text import folded
from sks.skills.skill import Skill

_WORD = re.compile(r"\w+(?:[.-]+\w+)*")
_IN_SKILLS_FOLDER = re.compile(r"""skills[/\\]+([^\s/\\"']{1,200})""")
_FOLDER_GLOB = re.compile(
    r"skills[/\\]([\w.*?-]{1,99})[/\\][\w*]|(?<![\w.*?-])([\w.*?-]{1,99})[/\\]skill\.md"
)


class Mentions:
    def __init__(self, skills: Collection[Skill]) -> None:
        paths = {skill.path for skill in skills if skill.folder}
        targets = set(map(os.path.realpath, paths)) - paths
        self._names = {key_word(path.split(os.sep)[-2]) for path in paths | targets}
        holders = [skill.root for skill in skills] + [path.rsplit(os.sep, 2)[0] for path in targets]
        self._signs = {"skill", *(folded(os.path.basename(folder)) for folder in holders)}

    def find(self, call: str) -> set[str]:
        """Return the folder names in a call that also has "skill", or the folder that holds them.

        So `for n in lint review; do cat $SKILLS/$n/*; done` mentions two skills. What follows
        `skills/` counts even if it is in another project's library, and so does `rev*/SKILL.md`.
        """
        text = folded(call)
        if not any(sign in text for sign in self._signs):
            return set()
        names = self._names.intersection(_WORD.findall(text))
        names.update(_WORD.findall(" ".join(_IN_SKILLS_FOLDER.findall(text))))
        for glob in {"".join(groups) for groups in _FOLDER_GLOB.findall(text)}:
            if "*" in glob or "?" in glob:
                names.update(fnmatch.filter(self._names, glob))
        return names


def key_word(name: str) -> str:
    """Return the name or, if it has spaces or symbols, its longest word."""
    return str(max(_WORD.findall(folded(name)), key=len, default=""))
