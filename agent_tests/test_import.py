"""`sks import` on what the real `skills` package writes for a git repository."""

import json
import subprocess
from pathlib import Path

import pytest
from workstation import workstation

# A `file://` source would not be entered in the global lock.
ADDRESS = "https://127.0.0.1/owner/source.git"
# The names are in another order by bytes than by JavaScript's `localeCompare`.
BUNDLED = ("LICENSE.txt", "a_b.md", "a-b.md", "assets/a.txt", "metadata.json", "notes.md")


def publish(repository: Path, text: str) -> None:
    """Commit a version of two skills."""
    for name in ("edited", "untouched"):
        folder = repository / "skills" / name
        (folder / "assets").mkdir(parents=True, exist_ok=True)
        (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: A test\n---\n{text}\n")
        for file in BUNDLED:
            (folder / file).write_text(file)
    git = ["git", "-C", str(repository), "-c", "user.name=Test", "-c", "user.email=t@example.com"]
    for command in (["init"], ["add", "--all"], ["commit", "--message", text]):
        subprocess.run([*git, *command], check=True, capture_output=True)


@pytest.mark.parametrize("options", [[], ["--global"], ["--copy"]], ids=str)
def test_imported_skills_are_updated_and_edits_are_kept(options):
    with workstation() as station:
        repository = station.home.parent / "source.git"
        top = station.home if "--global" in options else station.project
        publish(repository, "First")
        redirection = f'[url "{repository.as_uri()}"]\ninsteadOf = {ADDRESS}\n'
        (station.home / ".gitconfig").write_text(redirection)
        agents = ["--agent", "claude-code", "codex"]
        station.npx_skills("add", ADDRESS, "--yes", *options, *agents)
        [their_lock] = [*top.glob("skills-lock.json"), *top.glob(".agents/.skill-lock.json")]
        written = their_lock.read_bytes()
        for folder in (".agents", ".claude"):
            (top / folder / "skills/edited/notes.md").write_text("Mine")
        publish(repository, "Second")

        skills = json.loads(station.sks("import", "--yes", "--json"))["skills"]
        station.sks("update", "untouched")

        edits = {skill["name"]: skill["edits"] for skill in skills}
        assert edits == {"edited": ["notes.md"], "untouched": []}
        assert "Second" in (top / ".claude/skills/untouched/SKILL.md").read_text()
        with pytest.raises(RuntimeError, match="local edits"):
            station.sks("update", "edited")
        assert their_lock.read_bytes() == written
        assert "untouched" in station.npx_skills("list", *set(options) & {"--global"})
