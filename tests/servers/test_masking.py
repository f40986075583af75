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
    monkeypatch.setenv("VALUE", "abcdefgh")
    server = Server(command="x", args=["${VALUE}"])
    assert server.scrub("No abcd, but abcdefgh", asked="abcd") == "No abcd, but ***"
