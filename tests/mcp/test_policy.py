import subprocess
import sys

import pytest
from support import skill

from sks import SksError
from sks.mcp.policy import Address, Switches, plan

LOOPBACK = Address("127.0.0.1", 0)
PUBLIC = Address("0.0.0.0", 0, token="sesame")


@pytest.mark.parametrize(
    ("address", "switches", "granted"),
    [
        (None, Switches(), {"write", "online", "servers"}),
        (None, Switches(read_only=True, offline=True, allow_run=True), {"run", "servers"}),
        (LOOPBACK, Switches(), {"online", "shared"}),
        (LOOPBACK, Switches(allow_write=True), {"write", "online", "shared"}),
        (LOOPBACK, Switches(allow_write=True, read_only=True), {"online", "shared"}),
        (LOOPBACK, Switches(allow_servers=True), {"servers", "online", "shared"}),
    ],
)
def test_which_tools_are_on(address, switches, granted):
    permissions = plan(switches, address).permissions._asdict()
    assert {name for name, is_on in permissions.items() if is_on} == granted


def test_a_public_address_needs_a_token():
    with pytest.raises(SksError, match="bearer token") as refusal:
        plan(Switches(), PUBLIC._replace(token=None))
    assert refusal.value.exit_code == 2


def test_a_public_address_gets_only_the_projects_skills(own):
    skill("shared")
    skill("personal", root=own)
    assert [served.name for served in plan(Switches(), PUBLIC).library.skills()] == ["shared"]
    assert len(plan(Switches(), LOOPBACK).library.skills()) == 2


def test_a_public_address_never_gets_the_home_folder(home):
    with pytest.raises(SksError, match="home folder") as refusal:
        plan(Switches(), PUBLIC, str(home))
    assert refusal.value.exit_code == 2


def test_deciding_loads_no_sdk():
    code = "import sys, sks.mcp.policy; assert 'mcp' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
