"""The chat's guards, and what it shares with `sks ask`."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import SKS, is_running, sks, write
from support.model import bash
from support.web import admitted_client, origin_of, running_ui

from sks.ask import history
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


@pytest.mark.needs_symlinks
def test_files_stay_in_their_folder_and_are_sandboxed(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("secret")
    with running_ui() as address:
        client = admitted_client(address)
        chat, folder = new_chat(client)
        for expected in ("a_b.html", "a_b-2.html"):
            saved = client.post(f"{chat}/attach", params={"name": "../a b.html"}, content=expected)
            assert saved.json()["name"] == expected
        files = origin_of(address) + re.search(r'src="(/artifacts/\S+/)', client.get(chat).text)[1]
        assert address.split("/")[3] not in files
        page = client.get(f"{files}a_b.html")
        assert page.text == "a_b.html"
        assert page.headers["content-security-policy"].startswith("sandbox; ")
        _, other = new_chat(client)
        (other / "theirs").write_text("secret")
        assert client.get(files.replace(folder.name, other.name) + "theirs").status_code == 404
        (folder / "soft").symlink_to(secret)
        (folder / "out").symlink_to(tmp_path)
        (folder / "hard").hardlink_to(secret)
        (folder.parent / "beside").write_text("secret")
        for name in ("soft", "out/secret.txt", "hard", "..%2Fbeside", str(secret), "%00", ""):
            assert client.get(files + name).status_code == 404, name
        large = client.post(f"{chat}/attach?name=large", content=bytes((50 << 20) + 1))
        assert "50 MB" in large.json()["message"]


@pytest.mark.needs_posix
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


@pytest.mark.needs_posix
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
        other = "/chat/" + client.get("/chat").text.split('href="chat/')[1].split('"')[0]
        assert "<p>Three</p>" in client.get(other).text
        assert "private.txt" not in client.get(f"{other}?file=private.txt").text


def test_an_attachment_is_mentioned_once_even_after_a_restart(model):
    model.steps = ["One", "Two"]
    with running_ui() as address:
        client = admitted_client(address)
        chat, _ = new_chat(client)
        client.post(f"{chat}/attach?name=data.csv", content="1,2")
    with running_ui() as address:
        client = admitted_client(address)
        for text in ("sum it", "thanks"):
            client.post(f"{chat}/ask", json={"text": text})
            while client.get(f"{chat}/changes/0").json()["running"]:
                pass
    assert model.said() == ["sum it\n\nAttached, in the working folder: data.csv", "One", "thanks"]


def test_the_newest_files_are_listed_however_many_there_are():
    folder = Workspace(history.make_conversation_id())
    for number in range(300):
        os.utime(write(f"{folder.path}/{number}.txt", ""), (number, number))
    write(f"{folder.path}/deep/down/newest.txt", "")
    names = [file.name for file in folder.list_files()]
    assert (names[:2], len(names)) == (["deep/down/newest.txt", "299.txt"], 200)


def test_a_file_is_not_restored_into_a_conversation_that_is_in_the_trash():
    with running_ui() as address:
        client = admitted_client(address)
        chat, folder = new_chat(client)
        for name in ("a.txt", "b.txt"):
            client.post(f"{chat}/attach?name={name}", content="Mine")
        assert client.post(f"{chat}/retry", json={}).status_code == 409
        client.post(f"{chat}/remove", json={"name": "a.txt"})
        client.post(f"{chat}/delete", json={})
    assert "Restore that first" in sks("restore", "a.txt", code=1).stderr
    for name in (folder.name, "a.txt"):
        sks("restore", name)
    assert sorted(os.listdir(folder)) == ["a.txt", "b.txt"]
