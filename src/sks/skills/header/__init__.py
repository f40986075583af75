"""Reads and edits the YAML header of a `SKILL.md` or a script."""

from sks.skills.header.fields import DISABLED_KEY, Header
from sks.skills.header.reader import read

__all__ = ["DISABLED_KEY", "Header", "read"]
