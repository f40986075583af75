import sys

from support import (
    skill,
    sks_json,
    write,
)


def test_edit_reports_what_the_editor_broke(monkeypatch, tmp_path):
    path = skill("a")
    code = "import sys, pathlib; pathlib.Path(sys.argv[1]).write_text('---\\nname: a\\n---\\n')"
    monkeypatch.setenv("EDITOR", f'"{sys.executable}" "{write(tmp_path / "editor.py", code)}"')
    edited = sks_json("edit", "a", "--json")
    assert (edited["name"], edited["path"]) == ("a", str(path))
    assert [problem["rule"] for problem in edited["problems"]] == ["missing-description"]
