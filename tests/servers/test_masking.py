from base64 import b64encode

import pytest
from support import sks, sks_json, write
from support.clients import (
    UPSTREAM,
    set_servers,
)

from sks import SksError
from sks.servers.connection import Connection
from sks.servers.probe import probe_servers
from sks.servers.server import Server


@pytest.mark.parametrize(
    "value",
    ["Zq9", "Zq9X w'\"/é\\Zq9Y", pytest.param("Zq9X" * 30_000, marks=pytest.mark.needs_posix)],
    ids=len,
)
def test_an_expanded_variable_never_appears_in_an_error(value, monkeypatch, serve):
    def saying(expression):
        code = f"import sys, urllib.parse; v = sys.argv[1]; print(v); sys.exit({expression})"
        return {"command": UPSTREAM["command"], "args": ["-c", code, "${VALUE}"]}

    url = serve(lambda request: request.reply(200, request.path.encode()))
    monkeypatch.setenv("VALUE", value)
    set_servers(
        {
            "command": {"command": "/missing/${VALUE}"},
            "cwd": {"command": "sh", "cwd": "/missing/${VALUE}"},
            "url": {"url": url + "/${VALUE}"},
            "header": {"url": url, "headers": {"X": "${VALUE}"}},
            "repr": saying("repr(v)"),
            "encoded": saying("urllib.parse.quote(v)"),
            "cut": saying("'Bad key ' + v[:7]"),
        }
    )
    tested, listed = sks("servers", "test", code=1), sks("servers", "list")
    assert "zq9" not in (tested.stdout + tested.stderr + listed.stdout).lower()
    assert "Bad key ***" in tested.stdout + tested.stderr


def test_echoed_guesses_cannot_reveal_a_secret(monkeypatch):
    monkeypatch.setenv("KEY", "abcdefgh")
    server = Server(command="x", args=["${KEY}"])
    assert server.redact("No abcd, but abcdefgh", request_text="abcd") == "No abcd, but ***"
    server = Server(command="x", args=["abcdefghijkl"])
    assert server.redact("No abcdefgh, but abcdefghijkl", "abcdefgh") == "No abcdefgh, but ***"


def test_errors_mask_the_end_of_a_key_in_either_letter_case(monkeypatch):
    monkeypatch.setenv("KEY", "live-7f3a9c1e")
    server = Server(command="x", env={"API_KEY": "${KEY}"})
    assert (
        server.redact("The key that ends in 9C1E is wrong") == "The key that ends in *** is wrong"
    )


@pytest.mark.parametrize(
    ("entry", "shown"),
    [
        ({"command": "npx", "args": ["pay-server", "hunter2"]}, "npx"),
        ({"command": "npx pay-server hunter2"}, "npx"),
        ({"url": "https://me:hunter2@pay.example:8443/s/hunter2?k=hunter2"}, "pay.example:8443"),
        ({"url": "${PAY_URL:-https://pay.example/hunter2}"}, "${PAY_URL}"),
        ({"url": "http://127.0.0.1:${PORT}/hunter2"}, "127.0.0.1:${PORT}"),
        ({"url": "http://hunter2/x@127.0.0.1/mcp"}, ""),
    ],
)
def test_a_listing_has_only_the_program_or_the_host(entry, shown):
    set_servers({"pay": entry})
    assert sks_json("servers", "list", "--json")[0]["target"] == shown
    assert "hunter2" not in sks("servers", "list").stdout


def test_errors_mask_every_value_and_its_parts_but_keep_a_path(home):
    server = Server(command="x", args=["db://me:hunter2@host", str(home)], env={"A": "swordfish"})
    basic = b64encode(b"me:swordfish").decode()
    assert server.redact(f"hunter2 in {home}: Basic {basic}") == f"*** in {home}: Basic ***"


@pytest.mark.parametrize(
    ("argument", "secret"),
    [
        ("Authorization: Bearer abcdefghijkl", "abcdefghijkl"),
        ("host=db password=correcthorse", "correcthorse"),
        ("db://me:hunt3@db", "hunt3"),
        ("--database=swordfish", "swordfish"),
    ],
)
def test_errors_mask_the_secret_in_an_argument_but_not_the_option_name(argument, secret):
    server = Server(command="x", args=["--database", argument], env={"DEBUG": "true"})
    assert server.redact(f"true database [{secret}]") == "true database [***]"


@pytest.mark.anyio
async def test_only_a_test_shows_what_a_server_wrote_to_stderr():
    server = Server(command=UPSTREAM["command"], args=["-c", "exit('Key ' + str(6 * 7007))"])
    connection = Connection("pay", server)
    with pytest.raises(SksError) as failure:
        await connection.call("charge", {})
    await connection.close()
    assert "42042" not in f"{failure.value} {connection.error}"
    set_servers({"pay": {"command": server.command, "args": server.args}})
    assert "Key 42042" in (await probe_servers())[0].error


@pytest.mark.needs_posix
def test_a_damaged_list_stops_neither_status_nor_setup_and_a_dry_run_keeps_its_mode(home):
    (home / ".codex").mkdir()
    file = write(home / ".config/skillscripts/mcp.json", '{"notes": ')
    file.chmod(0o644)
    assert "mcp.json is not valid JSON" in sks("setup", "codex", "--dry-run").stderr
    assert file.stat().st_mode & 0o777 == 0o644
    sks("setup", "codex", "--yes")
    done = sks("status")
    assert ("Codex" in done.stdout, "mcp.json" in done.stderr) == (True, True)
