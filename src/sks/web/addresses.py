"""The addresses by which one page leads to another."""

from urllib.parse import urlencode

from sks.library.ids import Ids
from sks.skills.skill import Skill


def of_skill(ids: Ids, skill: Skill) -> str:
    return "/skill?" + urlencode({"id": ids.of(skill)})
