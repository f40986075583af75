import json
import os
import stat

import pytest
from support import sks, sks_json, write
from support.changing import do
from support.clients import (
    UPSTREAM,
    set_servers,
)

from sks import SksError
from sks.servers import manage, server_list
from sks.servers.manage import ServerFields


def saved():
    with open(server_list.server_list_path()) as file:
        return json.load(file)


def test_the_commands_print_no_secret(serve):
    url = serve(lambda request: request.reply(404, {})) + "/?key=hunter3"
    upstream = [UPSTREAM["command"], *UPSTREAM["args"]]
    invalid = '{"c": {"command": "x", "env": ["hunter5"]}}'
    runs = [
        sks("servers", "add", "a", "-e", "SECRET=hunter2", "--", *upstream),
        sks("servers", "add", "b", "--url", url, "-H", "X: Bearer hunter4"),
        sks("servers", "edit", "a", "-d", "Knows itself"),
        sks("servers", "list"),
        sks("servers", "list", "--json"),
        sks("servers", "add", "a", "--", "other", code=1),
        sks("servers", "add", "--from", "-", stdin=invalid, code=2),
    ]
    tested = sks("servers", "test", code=1)
    assert "a: ok, with whoami" in tested.stdout
    assert "hunter" not in "".join(done.stdout + done.stderr for done in [*runs, tested])
    assert saved()["a"] == UPSTREAM | {"env": {"SECRET": "hunter2"}, "description": "Knows itself"}


def test_disabling_and_removing_report_as_json():
    set_servers({"a": UPSTREAM, "b": UPSTREAM})
    disabled = sks_json("servers", "disable", "a", "--json")
    assert disabled == {"name": "a", "enabled": False, "dry_run": False}
    assert sks_json("servers", "rm", "b", "--json") == {"removed": "b", "dry_run": False}
    assert saved() == {"a": UPSTREAM | {"enabled": False}}


@pytest.mark.needs_posix
def test_the_list_is_private():
    do(manage.add_server, "a", ServerFields(command=["x"]))
    assert stat.S_IMODE(os.stat(server_list.server_list_path()).st_mode) == 0o600


def test_an_edit_keeps_other_fields_and_an_empty_value_removes_a_key():
    do(manage.add_server, "a", ServerFields(command=["x", "y"], env={"KEPT": "1", "GONE": "2"}))
    do(manage.edit_server, "a", ServerFields(description="New", env={"GONE": ""}))
    assert saved()["a"] == {
        "command": "x",
        "args": ["y"],
        "env": {"KEPT": "1"},
        "description": "New",
    }


def test_a_dry_run_writes_nothing():
    assert do(manage.add_server, "a", ServerFields(command=["x"]), dry_run=True).names == ["a"]
    assert manage.list_servers() == []


def test_an_import_leaves_sks_itself_out():
    text = json.dumps({"mcpServers": {"a": UPSTREAM, "sks": UPSTREAM}})
    assert do(manage.import_servers, text, "pasted").names == ["a"]


def test_an_import_with_a_conflict_adds_nothing():
    set_servers({"b": {"command": "mine"}})
    with pytest.raises(SksError) as refusal:
        do(manage.import_servers, json.dumps({"a": UPSTREAM, "b": UPSTREAM}), "pasted")
    assert refusal.value.code == "already_exists"
    assert list(saved()) == ["b"]


def test_an_invalid_entry_is_refused():
    with pytest.raises(SksError) as refusal:
        do(manage.add_server, "a", ServerFields(url="no address"))
    assert refusal.value.code == "invalid_server"


@pytest.mark.parametrize(
    "shape",
    [{"a": UPSTREAM}, {"mcpServers": {"a": UPSTREAM}}, {"servers": [{"name": "a", **UPSTREAM}]}],
)
def test_pasted_shapes(shape):
    path = set_servers(shape)
    assert [server.name for server in manage.list_servers()] == ["a"]
    do(manage.set_enabled, "a", enabled=False)
    assert server_list.read_entries() == {"a": UPSTREAM | {"enabled": False}}
    assert list(json.loads(path.read_text())) == list(shape)


def test_every_comment_in_the_list_survives():
    text = '{\n  // one\n  "a": {"command": "x" /* two */, "args": ["y"]}, // three\n}\n'
    path = write(server_list.server_list_path(), text)
    for command in ("add b -- z", "edit a -- w", "disable a", "rm a", "rm b"):
        sks("servers", *command.split())
        assert all(word in path.read_text() for word in ("// one", "/* two */", "// three"))
    assert sks_json("servers", "list", "--json") == []


def test_changing_a_secret_never_reveals_the_old_one():
    sks("servers", "add", "n", "-e", "TOKEN=made-up-1", "--", "echo", "made-up-1")
    sks("servers", "edit", "n", "-e", "TOKEN=made-up-2")
    assert "made-up" not in sks("servers", "list", "--json").stdout


def test_restoring_one_server_leaves_the_others_as_they_are():
    for command in ("add a -- x", "add b -- y", "rm a", "edit b -- z", "add c -- w"):
        sks("servers", *command.split())
    trashed = sks_json("restore", "--json")
    assert [(one["name"], one["kind"]) for one in trashed] == [("b", "server"), ("a", "server")]
    sks("restore", "a")
    targets = {one["name"]: one["target"] for one in sks_json("servers", "list", "--json")}
    assert targets == {"a": "x", "b": "z", "c": "w"}


def test_a_header_is_replaced_in_any_letter_case():
    sks("servers", "add", "n", "--url", "http://127.0.0.1/", "--header", "X-Key: one")
    sks("servers", "edit", "n", "--header", "x-key: two")
    assert server_list.load_servers()["n"].headers == {"x-key": "two"}


@pytest.mark.needs_symlinks
def test_a_list_that_is_linked_before_it_exists_is_written_through_the_symlink(home):
    (home / ".config/skillscripts").mkdir(parents=True)
    (home / ".config/skillscripts/mcp.json").symlink_to(home / "mine.json")
    sks("servers", "add", "n", "--", "echo")
    assert list(json.loads((home / "mine.json").read_text())) == ["n"]
