"""Decides which skills and tools `sks mcp` serves. The more reachable it is, the fewer it has."""

import ipaddress
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks import agents
from sks.agent_view.agent_library import AgentLibrary
from sks.agent_view.view import ANY_AGENT
from sks.base import app_paths
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.paths import resolves_inside


class HttpAddress(NamedTuple):
    """Where to listen, and whom to admit."""

    host: str
    port: int
    token: str | None = None
    other_names: Sequence[str] = ()
    """Other host names that clients may use."""


class ServeFlags(NamedTuple):
    read_only: bool = False
    offline: bool = False
    allow_run: bool = False
    allow_write: bool = False
    allow_servers: bool = False


class Permissions(NamedTuple):
    """The groups of tools that the server has, besides the read-only ones."""

    write: bool
    online: bool
    run: bool
    servers: bool
    shared: bool
    """Whether it can have many clients, as over HTTP."""


class Service(NamedTuple):
    """The skills to serve, and what clients may do."""

    library: AgentLibrary
    permissions: Permissions


def configure_service(
    flags: ServeFlags,
    address: HttpAddress | None = None,
    project: str | None = None,
    paths: Sequence[str] | None = None,
    notify: Callable[[Message], object] | None = None,
    agent: str | None = None,
) -> Service:
    """Decide what to serve at an HTTP address or, without one, over stdio.

    An address that other machines can reach needs a token, and gets only the project's skills.
    """
    if project:
        project = os.path.expanduser(project)
        if not os.path.isdir(project):
            raise UsageError(Message("--project {project} is not a folder.", project=project))
    client = agents.get_by_name(agent).name if agent else ANY_AGENT
    if address and not is_loopback(address.host):
        _require_token(address)
        library = AgentLibrary(client, project, paths, scope="project", notify=notify)
        _refuse_home_folder(library)
    else:
        library = AgentLibrary(client, project, paths, notify=notify)
    library.config()  # fail now on a bad global config, and not on every call
    return Service(library, _choose_permissions(flags, over_http=address is not None))


def get_menu_for_client(library: AgentLibrary) -> str:
    """Return the menu, unless a hook already sends it or the client may be remote."""
    return "" if library.scope else library.get_agent_view().menu_for_server


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _require_token(address: HttpAddress) -> None:
    if not address.token:
        message = Message(
            "{host} is not a loopback address, so it needs a bearer token. Set SKS_MCP_TOKEN.",
            host=address.host,
        )
        raise UsageError(message)


def _refuse_home_folder(library: AgentLibrary) -> None:
    if not library.paths and resolves_inside(app_paths.home(), library.project):
        message = Message(
            "This would serve your home folder. Name a project with --project, or use --path."
        )
        raise UsageError(message)


def _choose_permissions(flags: ServeFlags, over_http: bool) -> Permissions:
    """Over HTTP, writing and the user's servers are opt-in."""
    may_write = flags.allow_write or not over_http
    return Permissions(
        write=may_write and not flags.read_only,
        online=not flags.offline,
        run=flags.allow_run,
        servers=flags.allow_servers or not over_http,
        shared=over_http,
    )
