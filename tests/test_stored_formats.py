"""What users stored with version 1 of each format. The samples must never be regenerated."""

import shutil
from pathlib import Path

from conftest import listed, sks, sks_json


def test_version_1_opens_whole(home):
    samples = Path(__file__).parent / "data/stored"
    shutil.copytree(samples / "config", home / ".config/skillscripts")
    shutil.copytree(samples / "data", home / ".local/share/skillscripts")
    for path in filter(Path.is_file, home.rglob("*")):
        path.write_text(path.read_text().replace("@HOME@", str(home)))

    assert listed() == ["adopted", "kept"]
    sks("restore", "trashed")
    assert "2 unchanged" in sks("install", "--global").stdout
    sks("adopt", "--undo", "--yes")
    assert (home / ".claude/skills/adopted/SKILL.md").exists()
    assert sks_json("servers", "list", "--json")[0]["target"] == "notes-server --flag"
    assert sks("ask", "--history", "last").stdout == "user: Hello\nassistant: Hi\n"
