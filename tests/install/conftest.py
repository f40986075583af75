import pytest
from support import (
    commit,
    require_program,
    skill,
    write,
)


@pytest.fixture
def repo(tmp_path, home):
    """A repository, which `owner/repo` also names."""
    require_program("git")
    folder = tmp_path / "hub/owner/repo.git"
    skill("alpha", "First version", root=folder / "skills", folder="other-folder", body="One\n")
    write(folder / "skills/other-folder/scripts/run.sh", "echo one\n").chmod(0o755)
    skill("beta", root=folder / "skills")
    commit(folder)
    write(
        home / ".gitconfig", f'[url "{tmp_path.as_uri()}/hub/"]\ninsteadOf = https://github.com/\n'
    )
    return folder
