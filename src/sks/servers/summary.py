"""What `setup` and `status` need to know about the user's servers."""

from collections.abc import Callable

from sks.base.errors import SksError
from sks.base.message import Message
from sks.servers.server import Server
from sks.servers.server_list import read_entries
from sks.setup.mcp_entry import UserServers


def summarize_for_setup(notify: Callable[[Message], object]) -> UserServers:
    """A damaged server list gives a warning, and counts as empty."""
    try:
        servers = [Server.model_validate(entry) for entry in read_entries().values()]
    except SksError as error:
        notify(
            Message(
                "{error} Until that is fixed, sks loads none of your other MCP servers.",
                error=error,
            )
        )
        return UserServers()
    variables = [name for server in servers for name in server.variables()]
    return UserServers(any(server.enabled for server in servers), variables)
