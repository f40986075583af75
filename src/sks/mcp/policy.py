"""Decides what `sks mcp` serves, and with which tools. The further it reaches, the less it has."""

import ipaddress
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks import agents
from sks.agents.settings import AgentSettings
from sks.base import places
from sks.base.errors import UsageError
from sks.base.paths import leads_into
from sks.library import Library
from sks.library.agent_view import ANY_AGENT


class Address(NamedTuple):
    """Where to listen for HTTP, and whom to let in."""

    host: str
    port: int
    token: str | None = None
    other_names: Sequence[str] = ()
    """The names, besides the host's, by which clients may reach it."""


class Switches(NamedTuple):
    """What the user asked to leave out or to add."""

    read_only: bool = False
    offline: bool = False
    allow_run: bool = False
    allow_write: bool = False
    allow_servers: bool = False


class Permissions(NamedTuple):
    """Which groups of tools the server has, besides those that read."""

    write: bool
    online: bool
    run: bool
    servers: bool
    shared: bool
    """Whether it has many clients, as over HTTP."""


class Service(NamedTuple):
    """The skills that are served, and what clients may do."""

    library: Library
    permissions: Permissions


def plan(
    switches: Switches,
    address: Address | None = None,
    project: str | None = None,
    paths: Sequence[str] | None = None,
    notify: Callable[[str], object] | None = None,
    agent: str | None = None,
) -> Service:
    """Return what to serve at an HTTP address or, without one, over stdio.

    An address that other machines can reach needs a token, and gets only the project's skills.
    """
    if project:
        project = os.path.expanduser(project)
        if not os.path.isdir(project):
            raise UsageError(f"--project {project} is not a folder.")
    client = agents.named(agent).name if agent else ANY_AGENT
    if address and not is_loopback(address.host):
        _require_token(address)
        library = Library(project, paths, scope="project", agent=client, notify=notify)
        _refuse_home_folder(library)
    else:
        library = Library(project, paths, agent=client, notify=notify)
    library.config()  # a bad config of the user's should stop the server now, not fail each call
    return Service(library, _permissions(switches, over_http=address is not None))


def menu(library: Library) -> str:
    """Return the menu for a client, unless a hook sends it that or it is on another machine."""
    agent = agents.named(library.agent) if library.agent else None
    if library.scope or (agent and agent.gets_menu_by_hook(AgentSettings(library.project))):
        return ""
    return library.agent_view().menu


def is_loopback(host: str) -> bool:
    """Tell whether only this machine can reach the host."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _require_token(address: Address) -> None:
    if not address.token:
        reason = f"{address.host} is not a loopback address, so it needs a bearer token."
        raise UsageError(f"{reason} Set SKS_MCP_TOKEN.")


def _refuse_home_folder(library: Library) -> None:
    if not library.paths and leads_into(places.home(), library.project):
        message = "This would serve your home folder. Name a project with --project, or use --path."
        raise UsageError(message)


def _permissions(switches: Switches, over_http: bool) -> Permissions:
    """Return the tools to offer. Over HTTP, writing and the user's servers must be asked for."""
    may_write = switches.allow_write or not over_http
    return Permissions(
        write=may_write and not switches.read_only,
        online=not switches.offline,
        run=switches.allow_run,
        servers=switches.allow_servers or not over_http,
        shared=over_http,
    )
