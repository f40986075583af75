"""What users stored with each version of each format. The samples must never be regenerated."""

import marshal
import os
import shutil
from hashlib import sha256
from pathlib import Path
from zlib import crc32

import pytest
from support import DATA, found, listed, read_sample, skill, sks, sks_json, write

from sks import Library
from sks.ask.chats import ChatManager


def test_version_1_loads_completely(home):
    samples = DATA / "stored"
    shutil.copytree(samples / "config", home / ".config/skillscripts")
    shutil.copytree(samples / "data", home / ".local/share/skillscripts")
    for path in filter(Path.is_file, home.rglob("*")):
        write(path, read_sample(path))

    assert listed() == ["adopted", "kept"]
    sks("restore", "trashed")
    assert "2 unchanged" in sks("install", "--global").stdout
    sks("adopt", "--undo", "--yes")
    assert (home / ".claude/skills/adopted/SKILL.md").exists()
    assert sks_json("servers", "list", "--json")[0]["target"] == "notes-server"
    assert sks("ask", "--history", "last").stdout == "user: Hello\nassistant: Hi\n"


def pulled_lock(project, tmp_path):
    """Install a skill, and then change its source and the lock as a teammate's update would."""
    skill("a", "One", root=tmp_path / "source")
    sks("add", tmp_path / "source", "--local")
    skill("a", "Two", root=tmp_path / "source")
    shutil.copytree(project, tmp_path / "teammate")
    sks("trust", "--yes", cwd=tmp_path / "teammate")
    sks("update", "--force", cwd=tmp_path / "teammate")
    shutil.copy(tmp_path / "teammate/skillscripts.lock", project)
    shutil.rmtree(Path.home() / ".local/share/skillscripts/receipts")
    return project / ".skills/a"


def test_a_version_1_receipt_loads(home, project, tmp_path):
    folder = pulled_lock(project, tmp_path)
    assert "local edits" in sks("install", code=1).stderr
    text = read_sample("receipts/receipt.json")
    name = sha256(bytes(folder)).hexdigest()[:32]
    receipts = home / ".local/share/skillscripts/receipts"
    write(receipts / f"{name}.json", text)
    shutil.rmtree(home / ".cache")
    assert "1 updated" in sks("install").stdout


def test_a_receipt_with_a_copied_symlink_and_a_trigger_keyed_by_path_load(home, own):
    data = home / ".local/share/skillscripts"
    folder = skill("a", "One", root=own).parent
    write(folder / "guide.md", "Guide\n")
    write(folder / "README.md", "Guide\n")
    write(own.parent / "skillscripts.lock", read_sample("copied-symlink/skillscripts.lock"))
    write(data / "triggers.json", read_sample("copied-symlink/triggers.json"))
    assert found("bake bread") == ["a"]
    sks("install", "--global", "--check", code=1)
    name = sha256(bytes(folder)).hexdigest()[:32]
    write(data / f"receipts/{name}.json", read_sample("copied-symlink/receipt.json"))
    sks("install", "--global", "--check")


def test_any_write_migrates_the_receipts_that_2_0_0_cached(home, project, tmp_path):
    folder = pulled_lock(project, tmp_path)
    hashes = {"SKILL.md": sha256((folder / "SKILL.md").read_bytes()).hexdigest()}
    body = marshal.dumps((str(folder), hashes))
    cached = home / ".cache/skillscripts/receipts"
    write(cached / f"{crc32(ascii(str(folder)).encode()):08x}", crc32(body).to_bytes(4) + body)
    write(cached / "damaged", "x")

    sks("install", "--check", code=1)
    assert not (home / ".local/share/skillscripts/receipts").exists()
    sks("new", "unrelated", "-d", "x")
    shutil.rmtree(home / ".cache")
    assert "1 updated" in sks("install").stdout


def test_version_1_of_the_trust_file_loads_completely(home, project):
    text = read_sample("trust/trust.json")
    write(home / ".local/share/skillscripts/trust.json", text)
    write("skillscripts.yaml", "scan_paths: ['~/team']")
    skill("shared", root=home / "team")
    assert listed() == ["shared"]
    assert sks_json("trust", "--list", "--json")[0]["paths"] == [
        str(home / "source"),
        str(home / "team"),
    ]


def test_version_1_of_an_unfinished_job_is_finished(home, own):
    skill("a", root=own)
    write(home / ".local/share/skillscripts/unfinished-job", read_sample("job/unfinished-job"))
    sks("rm", "a", "--yes")
    assert listed() == []
    assert [item["id"] for item in sks_json("restore", "--json")] == ["20260101-000000-000000"]


@pytest.mark.needs_symlinks
def test_version_2_of_an_unfinished_job_is_finished(home):
    write(home / "made/note", "New\n")
    write(home / "old/text", "Old\n").chmod(0o644)
    os.utime(write(home / "moving", "Moved\n"), ns=(0, 10**18))
    (home / "moving").chmod(0o644)
    write(home / ".sks-0123456789ab-folder/SKILL.md", "Staged\n")
    write(home / ".local/share/skillscripts/unfinished-job", read_sample("job-2/unfinished-job"))
    assert sks_json("rm", "a", "--json", cwd=home)["resumed"] == ["rm", "a"]
    texts = [(home / "made" / name).read_text() for name in ("copy", "link", "skill/SKILL.md")]
    assert texts == ["Old\n", "Changed\n", "Staged\n"]
    assert (home / "made/text").stat().st_mode & 0o777 == 0o755
    assert (home / "made/moved").exists()
    assert not (home / "old").exists()


def test_the_overrides_in_a_trash_entry_come_back(home):
    entry = home / ".local/share/skillscripts/trash/20270101-000000-000000"
    write(entry / "entry.json", read_sample("trashed-switch/entry.json"))
    skill("deploy", root=entry / ".sks-items", folder="0-deploy")
    sks("restore", "deploy")
    assert "enabled = false" in (home / ".codex/config.toml").read_text()


def test_a_job_of_a_later_version_is_left_alone(home):
    path = skill("a")
    later = '{"version": 99, "command": ["rm", "x"], "steps": []}\n'
    job = write(home / ".local/share/skillscripts/unfinished-job", later)
    assert sks_json("tag", "a", "--add", "x", "--json", code=1)["error"] == "newer_format"
    assert job.read_text() == later
    assert "tags" not in path.read_text()


def test_a_receipt_of_a_later_version_is_left_alone(home, tmp_path):
    skill("a", root=tmp_path / "source")
    sks("add", tmp_path / "source")
    (receipt,) = (home / ".local/share/skillscripts/receipts").glob("*.json")
    write(receipt, '{"version": 99}')
    for command in ("update", "rm a --yes", "install --global"):
        assert "Upgrade sks" in sks(*command.split(), code=1).stderr
    assert receipt.read_text() == '{"version": 99}'


def test_version_1_of_the_counts_loads_completely(home):
    skill("kept", root=home / ".claude/skills")
    skill("idle")
    write(home / ".local/share/skillscripts/usage.json", read_sample("usage/usage.json"))
    for _ in range(2):
        kept, _ = sks_json("usage", "--json")
        assert (kept["by_model"], kept["by_user"]) == (2, 1)
        assert kept["last_used"] == "2026-12-31T12:55:47Z"
    assert "Code: 1 conversation " in sks("usage").stdout


def test_a_conversation_opens_with_its_notes_and_its_interrupted_reply(home):
    shutil.copytree(DATA / "stored/chat", home / ".local/share/skillscripts", dirs_exist_ok=True)
    chats = ChatManager(Library())
    [listed] = chats.list_chats()
    assert (listed.title, chats.get_workspace(listed.id).list_unsent_attachments()) == (
        "Greetings",
        ["notes.txt"],
    )
    kinds = [entry.kind for entry in chats.get_thread(listed.id).entries]
    assert kinds == ["request", "reply", "unfinished"]
    assert sks_json("ask", "--history", "--json")[0]["skill"] == "/skills/greet/SKILL.md"


def test_a_trash_entry_of_a_server_brings_back_that_server_alone(home):
    folder = home / ".local/share/skillscripts/trash/20270102-080000-000000"
    entry = read_sample("chat/server-entry.json")
    write(folder / "entry.json", entry)
    write(folder / ".sks-items/0-mcp.json", '{"notes": {"command": "a"}, "old": {"command": "b"}}')
    sks("restore", "notes")
    assert [server["name"] for server in sks_json("servers", "list", "--json")] == ["notes"]
