import os

import pytest

from sks import SksError
from sks.install.source import parsing
from sks.install.state.store import Store


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("o/r", ("https://github.com/o/r.git", None, "", None)),
        ("o/r/a/b#v1", ("https://github.com/o/r.git", "v1", "a/b", None)),
        ("o/r@s", ("https://github.com/o/r.git", None, "", "s")),
        ("gitlab:o/r#dev@s", ("https://gitlab.com/o/r.git", "dev", "", "s")),
        (
            "https://gitlab.com/g/s/r/-/tree/main/a",
            ("https://gitlab.com/g/s/r.git", None, "main/a", None),
        ),
        ("git@example.invalid:o/r.git", ("git@example.invalid:o/r.git", None, "", None)),
    ],
)
def test_source_spellings_are_parsed(text, expected):
    assert parsing.parse_source(text)[:4] == expected


@pytest.mark.parametrize(
    "text",
    ["--upload-pack=x", "ext::sh -c x", "o/r#--x", "o/r/../..", "ssh://-oProxyCommand=x/r", "word"],
)
def test_sources_that_could_do_harm_are_refused(text):
    with pytest.raises(SksError):
        parsing.parse_source(text)


def test_a_folder_on_another_drive_is_locked_by_its_whole_path(monkeypatch, project, tmp_path):
    def no_way(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", no_way)
        spelling = Store(str(project)).to_portable_path(str(tmp_path / "source"))
    assert spelling == (tmp_path / "source").as_posix()
