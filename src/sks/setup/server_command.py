"""Writes and reads the command line in an agent's entry for `sks mcp`.

Agents start a server without a shell, and have no common way to name the home folder. So an `sks`
in the home folder is started through `sh`, and the entry works under another user name too.
"""

import re
from typing import Any

from sks.agents import hook_command
from sks.agents.agent import Agent, ServerJson
from sks.base.platforms import IS_WINDOWS

_SHELL = "/bin/sh"
_SCRIPT = re.compile(r'exec (?P<program>~/.+) "\$@"')


def format_command(agent: Agent, command: str, args: list[str]) -> ServerJson:
    quoted = hook_command.quote_for_sh(command)
    if not IS_WINDOWS and quoted.startswith("~/"):
        return agent.format_mcp_command(_SHELL, ["-c", f'exec {quoted} "$@"', "sks", *args])
    return agent.format_mcp_command(command, args)


def normalize_entry(agent: Agent, entry: Any) -> Any:
    """Convert an entry to the common `command`, `args` and `env` keys, without that shell."""
    usual = agent.normalize_server_entry(entry)
    match usual:
        case {"command": str(shell), "args": ["-c", str(script), "sks", *args]} if shell == _SHELL:
            found = _SCRIPT.fullmatch(script)
            if found and (program := hook_command.unquote_for_sh(found["program"])):
                return usual | {"command": program, "args": args}
    return usual
