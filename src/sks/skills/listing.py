"""Estimates the list of skills that an agent sends to its model in every conversation.

The forms and caps of Claude Code, Codex and Gemini CLI are those of their real requests, with each
one's default model, and `make test-agents` compares them. Other agents get a plain list. Only
skills that `sks` finds in the agent's folders are counted.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.firsts import first_by
from sks.formats import yamltext
from sks.skills.agent_settings import table_at
from sks.skills.agents import Agent
from sks.skills.cost import LISTED_CHARACTERS, tokens
from sks.skills.locations import Loaded
from sks.skills.switches import Switches

_HEAVIEST = 3
_CLAUDE_CODE_CAP = 23_500  # characters: 30,000, less what its own skills take
_CODEX_CAP = 20_500  # characters
_MAX_POLICY_BYTES = 1 << 20


class SkillCost(NamedTuple):
    name: str
    tokens: int


class Listing(NamedTuple):
    """What an agent's skills add to each of its conversations."""

    skills: int
    """How many skills it names, with or without a description."""
    tokens: int
    dropped_descriptions: int
    """How many descriptions are left out because the whole would pass the agent's cap."""
    heaviest: list[SkillCost]
    names_only: bool = False
    """Whether the agent sends no descriptions, however few skills it has."""


class _Entry(NamedTuple):
    """What an agent sends for one skill."""

    name: str
    text: str
    lost_description: bool = False


def listing(agent: Agent, loaded: list[Loaded], switches: Switches) -> Listing:
    """Return what the agent sends for the skills that it loads, as its switches are now."""
    if agent.obeys_disabled_flag:
        loaded = [one for one in loaded if not one.skill.disabled_by_header]
    entries = _FORMS.get(agent.name, _plain_entries)(loaded, switches)
    sent = [entry for entry in entries if entry.text]
    costs = [SkillCost(entry.name, tokens(entry.text)) for entry in sent]
    return Listing(
        skills=len(sent),
        tokens=tokens("".join(entry.text for entry in sent)),
        dropped_descriptions=len([entry for entry in entries if entry.lost_description]),
        heaviest=sorted(costs, key=lambda cost: (-cost.tokens, cost.name))[:_HEAVIEST],
        names_only=agent.name == "codex",
    )


def _claude_code_entries(loaded: list[Loaded], switches: Switches) -> list[_Entry]:
    """List every name, and as many descriptions as fit. An adopted skill keeps its name."""
    distinct = first_by(loaded, lambda one: one.path if one.scope == "plugin" else one.folder_name)
    named = [one for one in distinct.values() if switches.state_of(one) != "off"]
    room = _CLAUDE_CODE_CAP - sum(len(f"- {one.folder_name}\n") for one in named)
    entries = []
    for one in named:
        is_described = switches.state_of(one) == "listed"
        description = f": {one.skill.description[:LISTED_CHARACTERS]}" if is_described else ""
        is_lost = is_described and len(description) > room
        kept = "" if is_lost else description
        room -= len(kept)
        entries.append(_Entry(one.skill.name, f"- {one.folder_name}{kept}\n", is_lost))
    return entries


def _codex_entries(loaded: list[Loaded], switches: Switches) -> list[_Entry]:
    """List as many names as fit, each with a short path and no description."""
    listed = [one for one in _listed(loaded, switches) if not _opts_out_of_codex(one)]
    lines = [f"- {one.skill.name}: (file: r0/{one.folder_name}/SKILL.md)\n" for one in listed]
    room = _CODEX_CAP
    is_over_cap = sum(map(len, lines)) + sum(len(one.skill.description) for one in listed) > room
    entries = []
    for one, line in zip(listed, lines, strict=True):
        room -= len(line)
        entries.append(_Entry(one.skill.name, line if room >= 0 else "", is_over_cap))
    return entries


def _opts_out_of_codex(loaded: Loaded) -> bool:
    """Tell whether the skill's `agents/openai.yaml` keeps it out of Codex's list."""
    path = os.path.join(os.path.dirname(loaded.path), "agents", "openai.yaml")
    try:
        policy = table_at(yamltext.load(textfile.read(path, _MAX_POLICY_BYTES)), "policy")
    except (SksError, yamltext.YamlError):
        return False
    return str(policy.get("allow_implicit_invocation")).lower() == "false"


def _gemini_entries(loaded: list[Loaded], switches: Switches) -> list[_Entry]:
    """List each name once, with its whole description and its path. There is no cap."""
    distinct = first_by(_listed(loaded, switches), lambda one: one.skill.name)
    return [
        _Entry(
            name,
            "  <skill>\n"
            f"    <name>{name}</name>\n"
            f"    <description>{one.skill.description}</description>\n"
            f"    <location>{one.path}</location>\n"
            "  </skill>\n",
        )
        for name, one in distinct.items()
    ]


def _plain_entries(loaded: list[Loaded], switches: Switches) -> list[_Entry]:
    distinct = first_by(_listed(loaded, switches), lambda one: one.skill.name)
    return [
        _Entry(name, f"- {name}: {one.skill.description[:LISTED_CHARACTERS]}\n")
        for name, one in distinct.items()
    ]


def _listed(loaded: list[Loaded], switches: Switches) -> list[Loaded]:
    return [one for one in loaded if switches.state_of(one) == "listed"]


_FORMS: dict[str, Callable[[list[Loaded], Switches], list[_Entry]]] = {
    "claude-code": _claude_code_entries,
    "codex": _codex_entries,
    "gemini": _gemini_entries,
}
