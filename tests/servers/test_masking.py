from base64 import b64encode

import pytest
from support import sks
from support.clients import (
    UPSTREAM,
    set_servers,
)

from sks.servers.server import Server


@pytest.mark.parametrize("value", ["Zq9", "Zq9X w'\"/é\\Zq9Y", "Zq9X" * 30_000], ids=len)
def test_a_filled_in_value_is_in_no_error(value, monkeypatch, serve):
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


def test_echoed_guesses_do_not_spell_a_secret_out(monkeypatch):
    monkeypatch.setenv("KEY", "abcdefgh")
    server = Server(command="x", args=["${KEY}"])
    assert server.scrub("No abcd, but abcdefgh", asked="abcd") == "No abcd, but ***"


@pytest.mark.parametrize(
    ("args", "shown"),
    [
        (["postgres://me:hunter2@db/app"], "postgres://me:***@db/app"),
        (["--api-key", "hunter2", "--mode", "production"], "--api-key *** --mode production"),
        (["--token=hunter2"], "--token=***"),
        (["--header", "Authorization: Bearer hunter2"], "--header Authorization: Bearer ***"),
        (["--header", "Authorization: Token hunter2"], "--header Authorization: ***"),
        (["--password=a&b c;d"], "--password=***"),
        (["db://me:a/b@c@host/x", "http://host:80/@me"], "db://me:***@host/x http://host:80/@me"),
        (
            ["--token", "${UNSET:-hunter2}", "--key=${UNSET}"],
            "--token ${UNSET:-***} --key=${UNSET}",
        ),
        (["--keyboard", "us"], "--keyboard us"),
    ],
)
def test_a_listing_masks_the_secrets_in_arguments_and_nothing_else(args, shown):
    assert Server(command="x", args=args).shown_target() == f"x {shown}"


def test_an_error_loses_a_secret_in_base64_and_keeps_a_harmless_value():
    server = Server(command="x", env={"MODE": "production", "API_KEY": "hunter2-secret"})
    assert Server(command="x", env={"DBPASS": "swordfish"}).scrub("No swordfish") == "No ***"
    basic = b64encode(b"me:hunter2-secret").decode()
    assert server.scrub(f"In production: Basic {basic}") == "In production: Basic ***"
