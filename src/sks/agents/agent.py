"""The base class for agents. Its defaults describe an agent that has only skill folders."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sks.agents import hook_command
from sks.agents.plugins import PluginFolder
from sks.agents.settings import AgentSettings, Setting, expand_user_path, find_leading_variable
from sks.base import programs
from sks.base.iterables import first_by_key
from sks.base.message import Message
from sks.base.text import fold_case
from sks.formats.values import dict_at, list_at
from sks.skills import oddities

if TYPE_CHECKING:
    from sks.skills.skill import Skill

SERVER_NAME = "sks"
READ_ONLY_TOOLS = ["search_skills", "list_skill_tree", "get_skill_details", "read_skill_file"]
"""The tools of `sks mcp` that neither write nor use the network."""

ServerJson = dict[str, Any]
"""An MCP server's entry in an agent's settings."""

ListingState = Literal["listed", "name only", "hidden", "off"]
"""`off` is the user's choice for this agent. `hidden` is any other override that sks added."""


class McpConfig(NamedTuple):
    """Where and how an agent lists its MCP servers."""

    user: str
    project: str | None = None
    key: str = "mcpServers"
    """The top-level key that holds the servers."""
    project_variable: str | None = None
    """A placeholder for the project's path, for an agent that starts servers elsewhere."""
    extras: ServerJson | None = None
    """The keys that an entry needs besides its command line."""
    needs_restart: bool = False


class HookConfig(NamedTuple):
    """Where an agent lists its hooks, and which events sks handles."""

    user: str
    project: str
    prompt_event: str
    menu_events: tuple[str, ...] = ()

    @property
    def events(self) -> tuple[str, ...]:
        return self.prompt_event, *self.menu_events


class Hook(NamedTuple):
    """One handler in a hooks file.

    Each event has a list of groups, each with a list of handlers.
    """

    path: str
    event: str
    position: tuple[int, int]
    """The index of its group, and its index within the group."""
    handler: Any
    matcher: Any


class Blocker(NamedTuple):
    """Why an agent doesn't run a hook or server that is in its settings."""

    kind: Literal["switched_off", "unapproved"]
    cause: str
    remedy: str

    @classmethod
    def from_setting(cls, setting: Setting, subject: str = "hook") -> Blocker:
        key = ".".join(setting.keys)
        if subject == "hook":
            cause = Message("The hook is turned off by the setting {key}.", key=key)
        else:
            cause = Message("The server is turned off by the setting {key}.", key=key)
        return cls("switched_off", cause, Message("Change that in {path}", path=setting.path))


class AgentSkill(NamedTuple):
    """A skill in one agent's folders."""

    skill: Skill
    path: str
    """The path of its `SKILL.md` through the agent's folder, with symlinks unresolved."""
    scope: str
    plugin: str = ""
    relative_path: str = ""
    """The same path, from the agent's or plugin's skill folder."""
    is_above_start: bool = False
    """Whether it is a project's skill from a parent of the working folder."""
    state: ListingState = "listed"

    @property
    def folder_name(self) -> str:
        return os.path.basename(os.path.dirname(self.path))

    @property
    def names(self) -> set[str]:
        """Its header name and its folder name, case-folded."""
        return {fold_case(self.skill.name), fold_case(self.folder_name)}


class SkillOverride(NamedTuple):
    """An agent's setting for one skill, such as an entry in Claude Code's `skillOverrides`."""

    setting: Setting
    key: str
    """Identifies the skill. It is one of `Agent.list_override_keys`."""
    state: ListingState


class ListingEntry(NamedTuple):
    """One skill's entry in the list that an agent sends to its model in every conversation."""

    agent_skill: AgentSkill
    name: str
    """The name that the model uses to load the skill."""
    text: str
    lost_description: bool = False


class Command(NamedTuple):
    """A slash command that is not a skill, but shares the listing's budget."""

    name: str
    description: str
    is_projects: bool


class Agent:
    """A coding agent. Its paths use shell syntax such as `~`, which `expand_user_path` expands."""

    name = ""
    title = ""
    aliases: Sequence[str] = ()
    program: str | None = None
    client_name: str | None = None
    """The name that it reports to an MCP server, if that differs from `name`."""
    project: Sequence[str] = ()
    """The project folders that contain a `skills` folder. sks links skills into the first."""
    user: Sequence[str] = ()
    borrowed: Sequence[str] = ()
    """The folders in `project` and `user` that it reads but that belong to another agent."""
    installed_if: Sequence[str] | None = None
    """It counts as installed if one of these folders exists. The default is its user folders."""
    loads_nested = True
    """Whether it finds skills in subfolders, such as `skills/category/name/SKILL.md`."""
    folder_names: Sequence[str] = ("skills",)
    max_depth = 1
    """How many folders deep a skill may be, for the agent to be sure to find it."""
    skips: Collection[str] = ()
    """The oddities for which it is known to skip a file. See `skills/oddities.py`."""
    reads_parent_folders: bool | None = None
    """Whether it loads a project's skills when started in a subfolder, or None if unknown."""
    reads_parent_settings = True
    """Whether a project's hooks and plugins apply when it is started in a subfolder."""
    obeys_disabled_flag = False
    mcp: McpConfig | None = None
    hook: HookConfig | None = None
    home = ""
    """Its config folder, if sks reads transcripts there."""
    how_to_disable_plugin = ""
    """A command or an instruction. `{name}` is replaced with the plugin's name."""

    # Where its skills are

    def project_folders(self, project: str) -> list[str]:
        return self._expand_project_folders(self.project, project)

    def user_folders(self) -> list[str]:
        return self._expand_user_folders(self.user)

    def own_project_folders(self, project: str) -> list[str]:
        return self._expand_project_folders(self._exclude_borrowed_folders(self.project), project)

    def own_user_folders(self) -> list[str]:
        return self._expand_user_folders(self._exclude_borrowed_folders(self.user))

    def find_plugin_folders(self, settings: AgentSettings) -> list[PluginFolder]:
        """Return the skill folders of its enabled plugins. They may not exist."""
        return []

    def built_in_folders(self) -> list[str]:
        """Return the folders of its built-in skills, which other agents can't use."""
        return []

    def folder_variables(self) -> set[str]:
        """Return the environment variables that relocate its files."""
        written = [*self.user, *(self.installed_if or ()), *([self.mcp.user] if self.mcp else [])]
        return set(filter(None, map(find_leading_variable, written)))

    def install_markers(self) -> list[str]:
        """Return the folders whose existence shows that the agent is installed."""
        own = (
            self._exclude_borrowed_folders(self.user)
            if self.installed_if is None
            else self.installed_if
        )
        return list(map(expand_user_path, own))

    def is_installed(self) -> bool:
        has_program = self.program is not None and programs.which(self.program) is not None
        return has_program or any(map(os.path.isdir, self.install_markers()))

    def _expand_project_folders(self, folders: Sequence[str], project: str) -> list[str]:
        return [
            os.path.normpath(f"{project}/{folder}/{name}")
            for folder, name in self._pair_with_names(folders)
        ]

    def _expand_user_folders(self, folders: Sequence[str]) -> list[str]:
        return [
            expand_user_path(f"{folder}/{name}") for folder, name in self._pair_with_names(folders)
        ]

    def _pair_with_names(self, folders: Sequence[str]) -> list[tuple[str, str]]:
        """A borrowed folder has only the usual `skills`."""
        return [
            (folder, name)
            for folder in folders
            for name in (["skills"] if folder in self.borrowed else self.folder_names)
        ]

    def _exclude_borrowed_folders(self, folders: Sequence[str]) -> list[str]:
        return [folder for folder in folders if folder not in self.borrowed]

    # Which skills are turned on

    def list_settings_files(self, settings: AgentSettings) -> list[str]:
        """Return its settings files, lowest precedence first."""
        return []

    def read_skill_overrides(self, settings: AgentSettings) -> Iterator[SkillOverride]:
        """Yield the per-skill settings. Later ones take precedence."""
        yield from ()

    def list_override_keys(self, loaded: AgentSkill) -> list[str]:
        """Return the keys by which an override can refer to this skill."""
        return []

    def build_disabling_override(
        self, loaded: AgentSkill, settings: AgentSettings
    ) -> SkillOverride | None:
        """Return the override for `sks disable`, if the agent ignores the header's flag."""
        return None

    why_no_project_override = Message("sks knows no way to turn off a skill there for one project.")

    def build_project_override(self, loaded: AgentSkill, project: str) -> Setting | None:
        """Return the setting that hides a skill in one project, if there is one."""
        return None

    def build_name_only_override(self, loaded: AgentSkill) -> Setting | None:
        """Return the setting that lists a skill without its description, if there is one."""
        return None

    def read_denied_skill_patterns(self, settings: AgentSettings) -> list[str]:
        """Return glob patterns for the skill names that its model may not load."""
        return []

    # What it tells its model

    why_listing_cannot_shrink = "sks knows no safe way to shorten it"
    how_to_load_listed = "It is in your list of skills, as {name}."
    how_to_load_unlisted = "Load it with {ways}."
    """Advice in a suggestion. The placeholders are `{name}`, `{path}` and `{ways}`."""
    has_tools_in_first_request = True
    """Whether MCP servers are ready before the model's first request."""
    max_menu_tokens: int | None = None
    """The most hook output that it passes to the model."""
    max_instruction_tokens: int | None = None
    """The most menu that it passes on from an MCP server's instructions. 0 means none."""
    has_flat_hook_reply = False
    """Whether it reads `additionalContext` at the top level of a hook's reply."""

    def list_oddities(self, loaded: AgentSkill) -> list[str]:
        in_path = oddities.find_in_path(loaded.path, loaded.relative_path, self.max_depth)
        return [*loaded.skill.oddities, *in_path]

    def is_sure_to_load(self, loaded: AgentSkill) -> bool:
        """Be strict: a name sent twice costs a few tokens, and one not sent loses the skill."""
        is_in_reach = self.reads_parent_folders or not loaded.is_above_start
        # The agents with `skips` have been run, and accept a name that is not the folder's.
        may_reject = loaded.skill.violates_spec and not self.skips
        return is_in_reach and not may_reject and not self.list_oddities(loaded)

    def is_known_to_skip(self, loaded: AgentSkill) -> bool:
        if loaded.is_above_start and self.reads_parent_folders is False:
            return True
        return bool(self.skips) and any(one in self.skips for one in self.list_oddities(loaded))

    def list_commands(self, settings: AgentSettings) -> list[Command]:
        return []

    def build_listing(
        self, loaded: list[AgentSkill], settings: AgentSettings
    ) -> list[ListingEntry]:
        """Return the entries that it sends for these enabled skills."""
        distinct = first_by_key(loaded, lambda item: item.skill.name)
        return [
            ListingEntry(item, name, f"- {name}: {item.skill.description}\n")
            for name, item in distinct.items()
        ]

    def lists_names_only(self, settings: AgentSettings) -> bool:
        """Return whether it omits descriptions, however few skills there are."""
        return False

    def find_listing_budget(self, settings: AgentSettings) -> Setting | None:
        """Return the setting that limits the size of its listing, if one is set."""
        return None

    def compute_listing_budget(self, names: list[str]) -> Setting | None:
        """Return a budget setting with room for all these names and a few descriptions."""
        return None

    def has_small_context_window(self, settings: AgentSettings) -> bool:
        """Return whether its chosen model gets a short listing already."""
        return False

    def has_reduced_budget(self, settings: AgentSettings) -> bool:
        """Return whether its listing budget is set below the default."""
        return False

    # Its entry for `sks mcp`

    def resolve_mcp_config_file(self, path: str) -> str:
        """Return the file that it actually reads for a path in `mcp`."""
        return path

    def format_mcp_command(self, command: str, args: list[str]) -> ServerJson:
        """Format a command line for its MCP settings."""
        return {"command": command, "args": args}

    def normalize_server_entry(self, entry: Any) -> Any:
        """Convert an entry to the common `command`, `args` and `env` keys."""
        return entry

    def build_mcp_entry_extras(
        self, own_variables: list[str], user_variables: list[str]
    ) -> ServerJson:
        """Return an entry's keys other than the command. Variables are passed by name only."""
        return dict(self.mcp.extras or {}) if self.mcp else {}

    def build_tool_allow_rules(self, project: str | None) -> list[Setting]:
        """Return the rules that let it call the read-only tools without asking."""
        return []

    def find_mcp_server_blocker(self, settings: AgentSettings) -> Blocker | None:
        return None

    # Its entries for `sks hook`

    def build_hook_entry(self, program: str, is_windows: bool) -> dict[str, Any]:
        """Return the settings entry that runs `sks hook`."""
        write = hook_command.format_for_powershell if is_windows else hook_command.format_for_sh
        command = write(self.name, program)
        return {"type": "command", "command": command, "timeout": hook_command.TIMEOUT_SECONDS}

    def find_sks_hooks(self, settings: AgentSettings) -> list[Hook]:
        """Return the handlers that run `sks hook`, from the user's and the project's settings."""
        if self.hook is None:
            return []
        paths = settings.list_user_and_project_files(
            self.hook.user, self.hook.project, only_at_start=not self.reads_parent_settings
        )
        hooks = [hook for path in paths for hook in iter_hooks(path, settings.read(path))]
        return [hook for hook in hooks if hook_command.runs_hook(self.name, hook.handler)]

    def list_events_without_hook(self, settings: AgentSettings) -> list[str]:
        present = {hook.event for hook in self.find_sks_hooks(settings)}
        return [event for event in self.hook.events if event not in present] if self.hook else []

    def find_hook_blocker(self, settings: AgentSettings) -> Blocker | None:
        return None

    def has_hooks_off(self, settings: AgentSettings) -> bool:
        blocker = self.find_hook_blocker(settings)
        return blocker is not None and blocker.kind == "switched_off"

    def gets_menu_by_hook(self, settings: AgentSettings) -> bool:
        """Return whether a hook sends it the menu. Otherwise the MCP server does."""
        if self.hook is None or not self.hook.menu_events:
            return False
        return not self.list_events_without_hook(settings) and not self.find_hook_blocker(settings)

    def gets_menu(self, settings: AgentSettings) -> bool:
        """Return whether the menu reaches its model's first request, by hook or by server."""
        if self.gets_menu_by_hook(settings):
            return True
        if self.max_instruction_tokens == 0:
            return False
        is_ready = self.has_tools_in_first_request and not self.find_mcp_server_blocker(settings)
        return is_ready and self.has_sks_server(settings)

    def narrow_settings_for_mcp(self, settings: AgentSettings) -> AgentSettings:
        """A server in the same file as the hooks is read from the same folders."""
        shares_file = self.mcp and self.hook and self.mcp.project == self.hook.project
        is_start_only = shares_file and not self.reads_parent_settings
        return settings.as_if_start_were_project() if is_start_only else settings

    def has_sks_server(self, settings: AgentSettings) -> bool:
        """Return whether its settings have an MCP server named `sks`."""
        if self.mcp is None:
            return False
        files = self.narrow_settings_for_mcp(settings).list_user_and_project_files(
            self.mcp.user, *filter(None, [self.mcp.project])
        )
        files = [self.resolve_mcp_config_file(path) for path in files]
        return settings.find_last(files, self.mcp.key, SERVER_NAME) is not None

    def move_approvals_with_hooks(self, path: str, old: Any, new: Any) -> Setting | None:
        """Return its hook approvals, adjusted for a change from `old` to `new` in a file."""
        return None


def iter_hooks(path: str, values: Any) -> Iterator[Hook]:
    """Yield every handler in a parsed settings file."""
    for event in dict_at(values, "hooks"):
        for group_number, group in enumerate(list_at(values, "hooks", event)):
            matcher = dict_at(group).get("matcher")
            for number, handler in enumerate(list_at(group, "hooks")):
                yield Hook(path, event, (group_number, number), handler, matcher)
