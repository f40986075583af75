"""A library that searches, suggests and loads only what one agent may be offered."""

from __future__ import annotations

from sks.agent_view.view import ANY_AGENT, load_view
from sks.base.errors import SksError
from sks.base.message import Message
from sks.library import Library
from sks.search.hit import TRIGGER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sks.agent_view.view import AgentView
    from sks.config.settings import Config
    from sks.search.hit import Hit
    from sks.search.index.snapshot import Snapshot
    from sks.skills.skill import Skill

THRESHOLD_WHEN_LISTED = 0.8
"""The confidence needed to suggest a skill whose name the model already sees."""


class AgentLibrary(Library):
    def __init__(
        self, agent: str = ANY_AGENT, *args: Any, for_agent: bool = True, **options: Any
    ) -> None:
        """The other arguments are those of `Library`."""
        super().__init__(*args, for_agent=for_agent, **options)
        self.agent = agent

    def get_agent_view(self) -> AgentView:
        config = self.config()
        return self._index.query(
            config, lambda index: self._load_view(config, index), thorough=False
        )

    def list_offered_skills(self, among: list[Skill] | None = None) -> list[Skill]:
        """Return the skills that the agent may be offered. Identical copies appear once."""
        from sks.library.catalog import drop_disabled_and_copies

        skills = self.skills() if among is None else among
        return list(filter(self.get_agent_view().may_offer, drop_disabled_and_copies(skills)))

    def suggest(self, prompt: str, *args: Any, **options: Any) -> list[Hit]:
        """Suggest nothing for a slash command, which the agent handles itself."""
        from sks.search.prompt import is_slash_command

        return [] if is_slash_command(prompt) else super().suggest(prompt, *args, **options)

    def _load_view(self, config: Config, snapshot: Snapshot) -> AgentView:
        return load_view(self.agent, config, snapshot)

    def _get_withheld_digests(self, config: Config, snapshot: Snapshot) -> set[bytes]:
        return self._load_view(config, snapshot).withheld

    def _set_versions_and_thresholds(
        self, hits: list[Hit], config: Config, snapshot: Snapshot
    ) -> None:
        """Raise the threshold for a skill that the model sees: it chooses better than we guess."""
        view = self._load_view(config, snapshot)
        for hit in hits:
            if hit.match != TRIGGER:  # a trigger belongs to one of the skills with a name
                hit.skill = view.get_agents_version(hit.skill)
            is_stricter = view.is_visible(hit.skill) and not config.is_set("suggest_threshold")
            hit.threshold = THRESHOLD_WHEN_LISTED if is_stricter else config.suggest_threshold

    def _filter_loadable(self, skills: list[Skill]) -> list[Skill]:
        view = self.get_agent_view()
        if offered := list(filter(view.may_offer, skills)):
            return view.prefer_listed_copies(offered)
        name = skills[0].name
        message = Message(
            "{name} is turned off for this agent, or may be invoked only by the user.", name=name
        )
        if skills[0].off_in_project:
            message = Message(
                "{name} is turned off in this project. To turn it on, run `sks enable {name} "
                "--local`.",
                name=name,
            )
        elif skills[0].disabled:
            message = Message("{name} is disabled. To use it, run `sks enable {name}`.", name=name)
        raise SksError(message, "skill_not_found")
