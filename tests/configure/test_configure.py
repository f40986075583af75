import pytest
from support import sks, sks_json, write

from sks import Library, SksError

BROKEN = "search_limit: [broken"


def test_a_file_is_not_replaced_without_force():
    path = write("skillscripts.yaml", BROKEN)
    assert sks_json("init", "--local", "--json", code=1)["error"] == "already_exists"
    assert path.read_text() == BROKEN


def test_force_replaces_even_a_broken_file_and_keeps_it_in_the_trash():
    path = write("skillscripts.yaml", BROKEN)
    with pytest.raises(SksError, match="invalid YAML"):
        Library().config()
    assert sks_json("init", "--local", "--force", "--json") == {
        "path": str(path),
        "trashed": True,
        "dry_run": False,
    }
    assert "scan_paths: [.]" in path.read_text()
    path.unlink()
    sks("restore", "skillscripts.yaml")
    assert path.read_text() == BROKEN


def test_an_unchanged_file_is_not_trashed():
    sks("init", "--local")
    assert not sks_json("init", "--local", "--force", "--json")["trashed"]
