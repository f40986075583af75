"""The environment of a command that a model starts. Whatever it prints, the model reads."""

import os
import sys

from sks.skills.skill import Skill

_ORDINARY = """
    PATH HOME USER LOGNAME SHELL TERM COLORTERM NO_COLOR TZ TMPDIR TEMP TMP
    LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
    XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
""".split()
_ON_WINDOWS = """
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA OS PATHEXT PROCESSOR_ARCHITECTURE PROGRAMDATA
    PROGRAMFILES PROGRAMFILES(X86) SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR
""".split()


def for_model(pass_env: list[str]) -> dict[str, str]:
    """Return the ordinary variables, and those that the user names in the `pass_env` setting."""
    names = _ORDINARY + pass_env
    if sys.platform == "win32":
        names += _ON_WINDOWS
    return {name: os.environ[name] for name in names if name in os.environ}


def about_skill(skill: Skill) -> dict[str, str]:
    """Return the variables that name a skill's folder. Skills for Claude Code use the second."""
    folder = skill.folder or os.path.dirname(skill.path)
    return {"SKILL_DIR": folder, "CLAUDE_SKILL_DIR": folder}
