"""The chat's guards, and what it shares with `sks ask`."""

import os
import subprocess
from pathlib import Path

from support import SKS, is_running
from support.model import bash
from support.web import admitted_client, running_ui

from sks.ask.workspace import Workspace


def new_chat(client):
    folder = Workspace(client.post("/chat/new", json={}).json()["id"])
    return f"/chat/{folder.id}", Path(folder.path)


def waiting_ticket(client, chat):
    revision = 0
    while True:
        changes = client.get(f"{chat}/changes/{revision}").json()
        assert changes["running"], changes
        revision = changes["revision"]
        for html in changes["entries"].values():
            if 'data-ticket="' in html:
                return html.split('data-ticket="')[1].split('"')[0]


def test_files_stay_in_their_folder_and_are_sandboxed(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("secret")
    with running_ui() as address:
        client = admitted_client(address)
        chat, folder = new_chat(client)
        for expected in ("a_b.html", "a_b-2.html"):
            saved = client.post(f"{chat}/attach", params={"name": "../a b.html"}, content=expected)
            assert saved.json()["name"] == expected
        page = client.get(f"{chat}/files/a_b.html")
        assert page.text == "a_b.html"
        assert page.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
        (folder / "soft").symlink_to(secret)
        (folder / "out").symlink_to(tmp_path)
        (folder / "hard").hardlink_to(secret)
        (folder.parent / "beside").write_text("secret")
        for name in ("soft", "out/secret.txt", "hard", "..%2Fbeside", str(secret), "%00", ""):
            assert client.get(f"{chat}/files/{name}").status_code == 404, name
        large = client.post(f"{chat}/attach?name=large", content=bytes((50 << 20) + 1))
        assert "50 MB" in large.json()["message"]


def test_an_approval_fits_one_call_and_commands_end_with_the_server(model):
    model.steps = [[bash("true")], [bash("echo $$ > starting; mv starting pid; exec sleep 60")]]
    with running_ui() as address:
        client = admitted_client(address)
        chat, folder = new_chat(client)
        client.post(f"{chat}/ask", json={"text": "go"})
        first = {"ticket": waiting_ticket(client, chat), "allow": True}
        assert client.post(f"{chat}/decide", json=first).status_code == 200
        second = {"ticket": waiting_ticket(client, chat), "allow": True}
        assert client.post(f"{chat}/decide", json=first).status_code == 409
        client.post(f"{chat}/decide", json=second)
        while not (folder / "pid").exists():
            assert client.get(f"{chat}/changes/0").json()["running"]
    assert not is_running(int((folder / "pid").read_text()))


def test_the_terminal_shares_the_history_but_not_its_folder(model):
    model.steps = ["One", [bash("touch resumed")], "Two", "Three"]
    Path("private.txt").write_text("mine")
    with running_ui() as address:
        client = admitted_client(address)
        chat, folder = new_chat(client)
        client.post(f"{chat}/ask", json={"text": "go"})
        while client.get(f"{chat}/changes/0").json()["running"]:
            pass
        subprocess.run([*SKS, "ask", "--auto-approve", "--resume", "last", "more"], check=True)
        assert os.listdir(folder) == ["resumed"]
        assert "<p>Two</p>" in client.get(chat).text
        subprocess.run([*SKS, "ask", "other"], check=True)
        other = "/chat/" + client.get("/chat").text.split('href="/chat/')[1].split('"')[0]
        assert "<p>Three</p>" in client.get(other).text
        assert client.get(f"{other}/files/private.txt").status_code == 404
