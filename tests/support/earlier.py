"""Leaves a home folder as earlier releases did, with what no command makes any more."""

import json
import os
from pathlib import Path

from sks.skills.skill import BRIDGE_NAME
from support import DATA, read_sample, skill, write


def set_up_by_2_1_0():
    """Give three agents the skill `pdf`, which `setup` switched off or cut to its name in each."""
    home, samples = Path.home(), DATA / "stored/setup"
    for sample in filter(Path.is_file, samples.rglob("*")):
        write(home / f".{sample.relative_to(samples)}", read_sample(sample))
    mark = "metadata:\n  installed-by: sks connect\n"
    for folder in (".claude", ".codex", ".gemini"):
        skill(BRIDGE_NAME, more=mark, root=home / folder / "skills")
    for folder in (".claude", ".agents"):
        skill("pdf", "Reads PDF files", root=home / folder / "skills")


def moved(origin, repointed=()):
    """Move a skill's folder to the user's own, as `adopt --move` did, and point links at it."""
    target = Path.home() / ".config/skillscripts/skills" / origin.name
    target.parent.mkdir(parents=True, exist_ok=True)
    origin.rename(target)
    texts = {str(link): os.readlink(link) for link in repointed}
    for link in repointed:
        link.unlink()
        link.symlink_to(target)
    move = {"name": origin.name, "origin": str(origin), "target": str(target), "tokens": 5}
    journal = Path.home() / ".local/share/skillscripts/adopted.json"
    earlier = json.loads(journal.read_text())["adoptions"] if journal.exists() else []
    record = {"adoptions": [*earlier, move | {"dropped": [], "repointed": texts}], "version": 1}
    write(journal, json.dumps(record, indent=2, sort_keys=True) + "\n")
