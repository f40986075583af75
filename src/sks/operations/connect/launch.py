"""Tells which environment variables an agent must pass on to `sks`."""

import os

from sks import agents
from sks.library import Library
from sks.operations.gateway import server_list

_ALWAYS = ["SKS_PATHS", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
_IF_SET = """
    HF_HOME HF_HUB_CACHE SKILLS_API_URL SSH_AUTH_SOCK SSL_CERT_DIR SSL_CERT_FILE
    ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY all_proxy http_proxy https_proxy no_proxy
""".split()


def own_variables() -> list[str]:
    """Return the names of the variables by which `sks` finds its files and the network."""
    optional = [*_IF_SET, *agents.VARIABLES]
    return sorted({*_ALWAYS, *(name for name in optional if name in os.environ)})


def users_variables() -> list[str]:
    """Return the names of the variables that the user's servers and scripts need."""
    names = set(Library(scope="user").config().pass_env)
    for server in server_list.load().values():
        names.update(server.variables())
    return sorted(names)
