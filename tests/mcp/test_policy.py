import subprocess
import sys

import pytest
from support import skill

from sks import SksError
from sks.mcp.policy import HttpAddress, ServeFlags, configure_service

LOOPBACK = HttpAddress("127.0.0.1", 0)
PUBLIC = HttpAddress("0.0.0.0", 0, token="sesame")


@pytest.mark.parametrize(
    ("address", "switches", "granted"),
    [
        (None, ServeFlags(), {"write", "online", "servers"}),
        (None, ServeFlags(read_only=True, offline=True, allow_run=True), {"run", "servers"}),
        (LOOPBACK, ServeFlags(), {"online", "shared"}),
        (LOOPBACK, ServeFlags(allow_write=True), {"write", "online", "shared"}),
        (LOOPBACK, ServeFlags(allow_write=True, read_only=True), {"online", "shared"}),
        (LOOPBACK, ServeFlags(allow_servers=True), {"servers", "online", "shared"}),
    ],
)
def test_flags_decide_which_tools_are_enabled(address, switches, granted):
    permissions = configure_service(switches, address).permissions._asdict()
    assert {name for name, is_on in permissions.items() if is_on} == granted


def test_a_public_address_needs_a_token():
    with pytest.raises(SksError, match="bearer token") as refusal:
        configure_service(ServeFlags(), PUBLIC._replace(token=None))
    assert refusal.value.exit_code == 2


def test_a_public_address_gets_only_the_projects_skills(own):
    skill("shared")
    skill("personal", root=own)
    assert [served.name for served in configure_service(ServeFlags(), PUBLIC).library.skills()] == [
        "shared"
    ]
    assert len(configure_service(ServeFlags(), LOOPBACK).library.skills()) == 2


def test_a_public_address_never_gets_the_home_folder(home):
    with pytest.raises(SksError, match="home folder") as refusal:
        configure_service(ServeFlags(), PUBLIC, str(home))
    assert refusal.value.exit_code == 2


def test_choosing_the_policy_does_not_import_the_mcp_sdk():
    code = "import sys, sks.mcp.policy; assert 'mcp' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
