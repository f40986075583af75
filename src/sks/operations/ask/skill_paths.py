"""Finds a skill's files for commands that start in the user's folder."""

import os
import re

from sks.base.errors import SksError
from sks.skills import bundle, languages
from sks.skills.document import Document
from sks.skills.skill import Skill

_PATH = re.compile(r"[\w./-]+")
_MAX_WORDS = 200


def anchored(words: list[str], document: Document) -> list[str]:
    """Return the words with a full path for each bundled script that the template names."""
    named = set(_PATH.findall(document.header.text("command_template")))
    scripts = {word: _bundled(document.skill, word) for word in named if _is_script(word)}
    return [scripts.get(word) or word for word in words]


def advice(command: str, skill: Skill, folder: str) -> str:
    """Return where the file is, if a command looked for one of the skill's in the user's folder."""
    for word in _PATH.findall(command)[:_MAX_WORDS]:
        if not os.path.exists(os.path.join(folder, word)) and _bundled(skill, word):
            return f'{word} is in the skill\'s folder. Use "$SKILL_DIR/{word}".'
    return ""


def _is_script(word: str) -> bool:
    return word.removeprefix("./").startswith("scripts/") or bool(languages.of_file(word))


def _bundled(skill: Skill, word: str) -> str | None:
    try:
        path = bundle.resolve(skill, word.removeprefix("./"))
    except (SksError, OSError):
        return None
    return path if os.path.isfile(path) else None
