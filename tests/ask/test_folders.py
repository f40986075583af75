"""The folder in which each command of a conversation starts."""

import pytest
from support import write

from sks.ask.folders import Folders
from sks.base.errors import UsageError


@pytest.fixture
def folders(tmp_path):
    write(tmp_path / "own/photo.png", "")
    return Folders(str(tmp_path / "project"), str(tmp_path / "own"))


@pytest.mark.parametrize(
    ("wanted", "given", "prefers_project", "expected"),
    [
        (None, {"command": "ls"}, False, "own"),
        ("project", {"command": "ls"}, False, "project"),
        (None, {"count": 3, "path": ".", "text": ""}, True, "project"),
        (None, {"input": "./photo.png"}, True, "own"),
        (None, {"inputs": ["a.png", "photo.png"]}, True, "own"),
        ("project", {"input": "photo.png"}, True, "project"),
        ("conversation", {}, True, "own"),
    ],
)
def test_the_folder_is_the_one_asked_for_or_the_tools_own(
    folders, wanted, given, prefers_project, expected
):
    assert folders.choose(wanted, given, prefers_project) == getattr(folders, expected)


def test_a_model_can_name_no_other_folder(folders):
    with pytest.raises(UsageError, match="run_in must be"):
        folders.choose("/etc", {}, False)


def test_the_argument_is_offered_only_where_there_is_a_choice_and_the_name_is_free(folders):
    own = {"properties": {"run_in": {"type": "integer"}}}
    assert folders.add_argument(own) == own
    assert folders.add_argument({})["properties"]["run_in"]["enum"] == ["conversation", "project"]
    assert Folders(folders.project).add_argument({}) == {}
