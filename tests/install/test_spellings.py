"""Sources as people paste them, fetched from local repositories that stand in for the hosts."""

import os
import shutil

import pytest
from support import commit, git, listed, skill, sks, sks_json, write
from support.changing import add, statuses, update

from sks import SksError
from sks.install.preview import preview_for_model


@pytest.fixture
def hosts(repo, home, tmp_path):
    shutil.copytree(repo, tmp_path / "hub/group/sub/repo.git")
    with open(home / ".gitconfig", "a") as file:
        file.write("insteadOf = https://gitlab.com/\ninsteadOf = git@example.invalid:\n")


@pytest.mark.parametrize(
    "source",
    [
        "https://github.com/owner/repo?tab=readme-ov-file#installing",
        "github.com/owner/repo?tab=readme",
        "https://www.github.com/owner/repo/",
        "gitlab.com/group/sub/repo",
        "gitlab:group/sub/repo",
        "https://gitlab.com/group/sub/repo/-/tree/main?ref_type=heads",
    ],
)
def test_a_whole_repository(hosts, source):
    add(source)
    assert statuses(update()) == ["unchanged", "unchanged"]


@pytest.mark.parametrize(
    "source",
    [
        "github.com/owner/repo/tree/main/skills/beta",
        "https://github.com/owner/repo/blob/main/skills/beta/SKILL.md?plain=1#L2-L3",
        "https://github.com/owner/repo/raw/refs/heads/main/skills/beta/SKILL.md",
        "https://raw.githubusercontent.com/owner/repo/HEAD/skills/beta/SKILL.md?token=made-up",
        "raw.githubusercontent.com/owner/repo/refs/heads/main/skills/beta/SKILL.md",
        "gitlab.com/group/sub/repo/-/raw/main/skills/beta/SKILL.md?ref_type=heads&inline=false",
        "gitlab.com/group/sub/repo@beta",
        "gitlab:group/sub/repo/skills/beta#main",
        "gitlab:owner/repo/skills/beta",
    ],
)
def test_one_skill(hosts, source):
    add(source)
    assert listed() == ["beta"]
    assert statuses(update()) == ["unchanged"]


@pytest.mark.parametrize(
    ("source", "subdir"),
    [
        ("git@example.invalid:owner/repo.git", "./skills/beta/"),
        ("https://github.com/owner/repo/tree/main/skills", "beta"),
    ],
)
def test_a_subfolder_of_any_url(hosts, source, subdir):
    offers = sks_json("add", source, "--subdir", subdir, "--list", "--json")
    sks("add", source, "--subdir", subdir)
    assert [offer["name"] for offer in offers] == listed() == ["beta"]


def test_a_subfolder_must_be_in_the_source(repo):
    assert "leaves the repository" in sks("add", repo, "--subdir", "../x", code=2).stderr
    assert (
        "has no file or folder 'nothing'" in sks("add", repo, "--subdir", "nothing", code=1).stderr
    )


def test_a_shared_server_takes_no_other_host_without_a_scheme(hosts):
    with pytest.raises(SksError, match="must be owner/repo"):
        preview_for_model("gitlab.com/owner/repo", "alpha", any_url=False)


def test_a_sha256_repository(repo, project):
    folder = repo.parent / "new.git"
    skill("modern", root=folder)
    git(folder, "init", "--object-format=sha256")
    first = commit(folder)
    assert add("owner/new", local=True).outcomes[0].commit == first
    skill("modern", "Newer", root=folder)
    commit(folder)
    shutil.rmtree(project / ".skills")
    assert sks_json("install", "--json")["skills"][0]["commit"] == first
    assert statuses(update()) == ["updated"]
    assert add(f"owner/new#{first[:10]}").outcomes[0].commit == first


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("exists", [True, False])
def test_agent_folders_that_link_to_each_other_are_one_target(repo, home, own, exists):
    (home / ".claude").mkdir()
    if exists:
        (home / ".agents/skills").mkdir(parents=True)
    os.symlink("../.agents/skills", home / ".claude/skills")
    add("owner/repo@beta", agents=["claude-code", "codex"])
    assert (home / ".claude/skills/beta").resolve() == own / "beta"
    sks("rm", "beta", "--yes")
    assert os.listdir(home / ".agents/skills") == []


def test_waiting_for_consent_is_no_error(repo):
    write(repo / "skills/beta/.setup", "echo aGk= | base64 -d | sh\n")
    commit(repo)
    assert (
        "1 installed, 1 skipped for lack of confirmation."
        in sks("add", "owner/repo", code=1).stdout
    )
    result = sks_json("add", "owner/repo@beta", "--json", code=1)
    assert result["errors"] == {}
    assert result["skills"][0]["status"] == "needs_consent"
    assert result["skills"][0]["kind"] == "confirmation_required"
