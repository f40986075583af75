"""What `sks` needs to know of an agent. The defaults are those of one that only has folders."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sks.agents import hook_command
from sks.agents.plugins import PluginFolder
from sks.agents.settings import AgentSettings, Setting, user_path, variable_in
from sks.base import programs
from sks.base.iterables import first_by
from sks.base.text import folded
from sks.formats.values import list_at, table_at

if TYPE_CHECKING:
    from sks.skills.skill import Skill

SERVER_NAME = "sks"
READING_TOOLS = ["search_skills", "list_skill_tree", "get_skill_details", "read_skill_file"]
"""The tools of `sks mcp` that neither write nor use the network."""

ServerJson = dict[str, Any]
"""A server as an agent's settings file has it."""

State = Literal["listed", "name only", "hidden", "off"]
"""`hidden` is by a switch of sks's, which goes on serving the skill. `off` is by any other."""


class McpFile(NamedTuple):
    """The files in which an agent lists its MCP servers."""

    user: str
    project: str | None = None
    key: str = "mcpServers"
    """The key under which the servers stand."""
    project_variable: str | None = None
    """What the agent replaces with the project, if it starts servers somewhere else."""
    extras: ServerJson | None = None
    """The keys that an entry needs besides its command line."""
    needs_restart: bool = False


class HookFile(NamedTuple):
    """The files in which an agent lists its hooks, and the events that `sks` answers."""

    user: str
    project: str
    prompt_event: str
    menu_events: tuple[str, ...] = ()

    @property
    def events(self) -> tuple[str, ...]:
        return self.prompt_event, *self.menu_events


class Hook(NamedTuple):
    """A handler in a file of hooks. An event has a list of groups, and a group one of handlers."""

    path: str
    event: str
    position: tuple[int, int]
    """The number of its group, and its own number in that."""
    handler: Any
    matcher: Any


class Obstacle(NamedTuple):
    """Why the agent does not run a hook, or start a server, that its settings have."""

    kind: Literal["switched_off", "unapproved"]
    cause: str
    remedy: str

    @classmethod
    def from_setting(cls, setting: Setting, subject: str = "hook") -> Obstacle:
        cause = f"The {subject} is switched off by {'.'.join(setting.keys)}."
        return cls("switched_off", cause, f"Change that in {setting.path}")


class Loaded(NamedTuple):
    """A skill as one agent finds it."""

    skill: Skill
    path: str
    """Its `SKILL.md`, by way of the agent's own folder."""
    scope: str
    plugin: str = ""
    state: State = "listed"

    @property
    def folder_name(self) -> str:
        return os.path.basename(os.path.dirname(self.path))

    @property
    def names(self) -> set[str]:
        """The name in the header and that of the folder, both folded."""
        return {folded(self.skill.name), folded(self.folder_name)}


class Switch(NamedTuple):
    """A setting by which an agent treats one skill differently."""

    setting: Setting
    key: str
    """What it knows the skill by, which is one of `Agent.switch_keys`."""
    state: State


class Entry(NamedTuple):
    """What an agent sends to its model for one skill, in every conversation."""

    loaded: Loaded
    name: str
    """The name by which the model loads it."""
    text: str
    lost_description: bool = False


class Agent:
    """One agent. Its paths are as a shell writes them; `user_path` makes a user's path real."""

    name = ""
    title = ""
    aliases: Sequence[str] = ()
    program: str | None = None
    client_name: str | None = None
    """What it calls itself to an MCP server, if not its `name`."""
    project: Sequence[str] = ()
    """The folders of a project that hold a `skills` folder. `sks` links skills into the first."""
    user: Sequence[str] = ()
    borrowed: Sequence[str] = ()
    """Those of its folders that it reads, but that belong to another agent."""
    installed_if: Sequence[str] | None = None
    """The folders of which one shows that it is installed. By default, its own user folders."""
    loads_nested = True
    """Whether it also finds skills in the subfolders of a category."""
    obeys_disabled_flag = False
    mcp: McpFile | None = None
    hook: HookFile | None = None
    home = ""
    """The folder of its own files, if `sks` reads its transcripts there."""
    how_to_disable_plugin = ""
    """A command, or else what to do. It may have the plugin's `{name}`."""

    # Where its skills are

    def project_folders(self, project: str) -> list[str]:
        return _in_project(self.project, project)

    def user_folders(self) -> list[str]:
        return _of_user(self.user)

    def own_project_folders(self, project: str) -> list[str]:
        return _in_project(self._not_borrowed(self.project), project)

    def own_user_folders(self) -> list[str]:
        return _of_user(self._not_borrowed(self.user))

    def plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        """Return the folders that hold its enabled plugins' skills, whether or not each exists."""
        return []

    def built_in_folders(self) -> list[str]:
        """Return the folders of the skills that come with it, which are of no use to others."""
        return []

    def variables(self) -> set[str]:
        """Return the environment variables that move its files."""
        written = [*self.user, *(self.installed_if or ()), *([self.mcp.user] if self.mcp else [])]
        return set(filter(None, map(variable_in, written)))

    def markers(self) -> list[str]:
        """Return the folders of which one shows that the agent is installed."""
        own = self._not_borrowed(self.user) if self.installed_if is None else self.installed_if
        return list(map(user_path, own))

    def is_installed(self) -> bool:
        has_program = self.program is not None and programs.find(self.program) is not None
        return has_program or any(map(os.path.isdir, self.markers()))

    def _not_borrowed(self, folders: Sequence[str]) -> list[str]:
        return [folder for folder in folders if folder not in self.borrowed]

    # Which of them it uses

    def settings_files(self, settings: AgentSettings) -> list[str]:
        """Return the files that hold its settings: the user's, then those that override it."""
        return []

    def switches(self, settings: AgentSettings) -> Iterator[Switch]:
        """Yield the switches in its settings. A later one overrides an earlier one."""
        yield from ()

    def switch_keys(self, loaded: Loaded) -> list[str]:
        """Return what a switch may know the skill by."""
        return []

    def switch_that_hides(self, loaded: Loaded, settings: AgentSettings) -> Switch | None:
        """Return the switch that `sks disable` sets, where the header's flag is not enough."""
        return None

    def switch_to_name_only(self, loaded: Loaded) -> Setting | None:
        """Return the setting by which it lists just the skill's name, if it has such a thing."""
        return None

    def denied_names(self, settings: AgentSettings) -> list[str]:
        """Return wildcard patterns for the names of the skills that its model may not load."""
        return []

    # What it tells its model

    why_listing_stays = "sks knows no safe way to shorten it"
    how_to_load_listed = "It is in your list of skills, as {name}."
    how_to_load_unlisted = "Load it with {ways}."
    """These two are for a suggestion. They may have its `{name}`, its `{path}` and the `{ways}`."""
    starts_servers_in_time = True
    """Whether its model can count on a server's tools from the first request on."""
    most_menu_tokens: int | None = None
    """The longest text that it passes on from a hook."""

    def listing(self, loaded: list[Loaded], settings: AgentSettings) -> list[Entry]:
        """Return what it sends for these skills, of which none is hidden or off."""
        distinct = first_by(loaded, lambda one: one.skill.name)
        return [
            Entry(one, name, f"- {name}: {one.skill.description}\n")
            for name, one in distinct.items()
        ]

    def lists_names_only(self, settings: AgentSettings) -> bool:
        """Tell whether it sends no descriptions, however few skills it has."""
        return False

    def budget(self, settings: AgentSettings) -> Setting | None:
        """Return the setting that limits its listing, if someone has made one."""
        return None

    def budget_for(self, entries: list[Entry]) -> Setting | None:
        """Return the setting that leaves these skills their names and a few descriptions."""
        return None

    def is_on_short_budget(self, settings: AgentSettings) -> bool:
        """Tell whether a setting gives its listing less room than it has by default."""
        return False

    # Its entry for `sks mcp`

    def server_file(self, path: str) -> str:
        """Return the file that it really reads, in place of the one that `mcp` names."""
        return path

    def server_command(self, command: str, args: list[str]) -> ServerJson:
        """Return a command line as the agent writes it."""
        return {"command": command, "args": args}

    def in_usual_shape(self, entry: Any) -> Any:
        """Return a server's entry with the `command`, `args` and `env` that most agents have."""
        return entry

    def server_extras(self, own_variables: list[str], users_variables: list[str]) -> ServerJson:
        """Return the keys of an entry besides its command line. Variables go by name alone."""
        return dict(self.mcp.extras or {}) if self.mcp else {}

    def server_grants(self, project: str | None) -> list[Setting]:
        """Return the rules that let it call the reading tools without asking."""
        return []

    def server_obstacle(self, settings: AgentSettings) -> Obstacle | None:
        return None

    # Its entries for `sks hook`

    def hook_handler(self, program: str, is_windows: bool) -> dict[str, Any]:
        """Return the entry that runs the hook, as its settings have it."""
        write = hook_command.for_powershell if is_windows else hook_command.for_sh
        command = write(self.name, program)
        return {"type": "command", "command": command, "timeout": hook_command.TIMEOUT_SECONDS}

    def own_hooks(self, settings: AgentSettings) -> list[Hook]:
        """Return the handlers that run `sks hook`, in the user's file and the project's."""
        paths = settings.files(self.hook.user, self.hook.project) if self.hook else []
        hooks = [hook for path in paths for hook in hooks_in(path, settings.values(path))]
        return [hook for hook in hooks if hook_command.runs_hook(self.name, hook.handler)]

    def events_without_hook(self, settings: AgentSettings) -> list[str]:
        present = {hook.event for hook in self.own_hooks(settings)}
        return [event for event in self.hook.events if event not in present] if self.hook else []

    def hook_obstacle(self, settings: AgentSettings) -> Obstacle | None:
        return None

    def has_hooks_off(self, settings: AgentSettings) -> bool:
        obstacle = self.hook_obstacle(settings)
        return obstacle is not None and obstacle.kind == "switched_off"

    def gets_menu_by_hook(self, settings: AgentSettings) -> bool:
        """Tell whether a hook sends it the menu. If none does, the MCP server does."""
        if self.hook is None or not self.hook.menu_events:
            return False
        return not self.events_without_hook(settings) and not self.hook_obstacle(settings)

    def gets_menu(self, settings: AgentSettings) -> bool:
        """Tell whether the menu is in its model's first request, by either way."""
        if self.gets_menu_by_hook(settings):
            return True
        if self.mcp is None or not self.starts_servers_in_time or self.server_obstacle(settings):
            return False
        files = settings.files(self.mcp.user, *filter(None, [self.mcp.project]))
        files = [self.server_file(path) for path in files]
        return settings.last(files, self.mcp.key, SERVER_NAME) is not None

    def approvals_after(self, path: str, old: Any, new: Any) -> Setting | None:
        """Return its record of approved hooks as it must be once a file's values have changed."""
        return None


def hooks_in(path: str, values: Any) -> Iterator[Hook]:
    """Yield every handler among the values of a settings file."""
    for event in table_at(values, "hooks"):
        for group_number, group in enumerate(list_at(values, "hooks", event)):
            matcher = table_at(group).get("matcher")
            for number, handler in enumerate(list_at(group, "hooks")):
                yield Hook(path, event, (group_number, number), handler, matcher)


def _in_project(folders: Sequence[str], project: str) -> list[str]:
    return [os.path.normpath(f"{project}/{folder}/skills") for folder in folders]


def _of_user(folders: Sequence[str]) -> list[str]:
    return [user_path(f"{folder}/skills") for folder in folders]
