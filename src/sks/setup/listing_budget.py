"""Shortens an agent's skill listing by setting its budget, if that is worthwhile.

A budget keeps every name, so the agent still has all its skills without sks.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sks.agent_settings import editor
from sks.agent_settings.editor import SettingsEdits
from sks.agents import added_settings, hook_command
from sks.agents.added_settings import Addition
from sks.agents.agent import Agent, AgentSkill, Command
from sks.agents.listing import Listing
from sks.agents.settings import AgentSettings
from sks.base import programs
from sks.changes.plan import Plan
from sks.setup import adopt
from sks.skills.skill import estimate_tokens

WORTHWHILE_TOKENS = 2000
_MAX_COMMAND_TOKENS = 1000
"""Beyond this, the menu can't carry the commands' descriptions as well as the project's."""


class BudgetPlan(NamedTuple):
    edits: SettingsEdits
    covered: Sequence[str] = ()
    """The names of the skills whose descriptions the budget may drop."""
    keeps_listing: str | None = None
    """If no budget is set, the reason."""


def plan_budget(agent: Agent, loaded: list[AgentSkill], keep: Sequence[str]) -> BudgetPlan:
    """Plan a budget that fits the user's current skills, replacing any from earlier runs."""
    earlier = [item for item in added_settings.load().additions if item.agent == agent.name]
    edits = SettingsEdits(
        drop=[item for item in earlier if item.purpose == "budget" or _is_obsolete_override(item)]
    )
    if keep:
        edits = edits._replace(drop=[*edits.drop, *adopt.list_adopt_overrides(agent, keep)])
    settings = AgentSettings(planned=editor.apply_edits(Plan(), edits).values)
    user_skills = [item for item in loaded if item.scope != "project"]  # the same from any folder
    listing = Listing(agent, user_skills, settings)
    commands = agent.list_commands(settings)
    names = [entry.name for entry in listing.entries] + [command.name for command in commands]
    budget = agent.compute_listing_budget(names)
    if budget is None:
        return BudgetPlan(edits, keeps_listing=agent.why_listing_cannot_shrink)
    if reason := _explain_why_no_budget(agent, listing, commands, settings):
        return BudgetPlan(edits, keeps_listing=reason)
    addition = Addition.from_setting(budget, agent.name, "budget", by_setup=True)
    covered = [entry.agent_skill.skill.name for entry in listing.entries]
    return BudgetPlan(edits._replace(add=[addition]), covered)


def _is_obsolete_override(addition: Addition) -> bool:
    """Earlier releases' `setup` added per-skill overrides, and some hid whole skills."""
    return addition.purpose == "adopt" and (addition.by_setup or addition.hides_skill)


def _explain_why_no_budget(
    agent: Agent, listing: Listing, commands: list[Command], settings: AgentSettings
) -> str | None:
    if own := agent.find_listing_budget(settings):
        return f"you have set {own.keys[-1]} yourself"
    if agent.has_small_context_window(settings):
        return "with your model's context window of 200,000 tokens, it is short already"
    if sum(estimate_tokens(one.name + one.description) for one in commands) > _MAX_COMMAND_TOKENS:
        return "a budget would take the descriptions from your commands too"
    if listing.tokens <= WORTHWHILE_TOKENS:
        return f"it costs under {WORTHWHILE_TOKENS:,} tokens"
    # Only the hook can restore the descriptions of a project's skills.
    if agent.has_hooks_off(settings):
        return "its settings turn the hook off"
    if not programs.which(hook_command.find_sks_executable(prefer_name=False)):
        return "there is no sks program for the hook to run"
    return None
