import json
import shutil
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import read_sample, write
from support.changing import do

from sks import SksError
from sks.agent_settings import editor
from sks.agents import added_settings
from sks.agents.added_settings import Addition
from sks.agents.settings import Setting
from sks.base import app_paths
from sks.formats import jsonc
from sks.formats.settings_file import drop_empty
from sks.setup.apply import undo_setup

FILES = [
    ("a.json", None),
    ("a.json", ""),
    ("a.json", '{"map":{"mine":1},"lists":{"words":["mine"]}}'),
    ("a.json", '\ufeff{\r\n\t// mine\r\n\t"map": {},\r\n}'),
    ("a.toml", None),
    ("a.toml", '# mine\r\nmodel = "x"'),
    ("a.toml", '[map]\nmine = 1 # why\n\n# mine\n[[lists.tables]]\nname = "mine"\n'),
    ("a.toml", 'map.mine = 1\nlists = { tables = [{ name = "mine" }] }\n'),
]
WORDS = st.sampled_from(["a", "b.c", 'é "d"', "[e]"])
SHAPES = st.one_of(
    WORDS.map(lambda word: {"keys": ["map", word], "value": "on"}),
    WORDS.map(lambda word: {"keys": ["servers", word], "value": {"args": [word]}}),
    WORDS.map(lambda word: {"keys": ["lists", "words"], "value": word, "is_item": True}),
    WORDS.map(lambda word: {"keys": ["lists", "tables"], "value": {"name": word}, "is_item": True}),
)


def change(*edits, **more):
    return do(editor.apply_edits, editor.SettingsEdits(*edits, **more))


def addition(path, keys=("map", "a"), value="on", purpose="adopt", **more):
    return Addition(agent="codex", purpose=purpose, path=str(path), keys=keys, value=value, **more)


def values_of(path):
    text = path.read_text("utf-8-sig") if path.exists() else ""
    return tomllib.loads(text) if path.suffix == ".toml" else jsonc.loads(text)


@pytest.mark.parametrize(("name", "text"), FILES)
@settings(max_examples=15)
@given(st.lists(SHAPES, min_size=1, max_size=4, unique_by=str), st.booleans(), st.randoms())
def test_removing_values_in_any_order_restores_the_original_bytes(
    home, name, text, shapes, is_edited, random
):
    shutil.rmtree(home)
    home.mkdir()
    path = home / "agent" / name
    if text is not None:
        write(path, text)
    before = values_of(path)
    made = [addition(path, **shape) for shape in shapes]
    for one in made:
        assert change([one]).added == [one]
    comment = "# later" if name == "a.toml" else "// later"
    if is_edited:
        write(path, path.read_bytes() + f"\n{comment}\n".encode())
    random.shuffle(made)
    for one in made:
        assert change(drop=[one]).removed == [one]
    if is_edited:
        assert drop_empty(values_of(path)) == drop_empty(before)
        assert comment in path.read_text()
    elif text is None:
        assert not path.parent.exists()
    else:
        assert path.read_bytes() == text.encode()
    assert (added_settings.load().additions, added_settings.load().files) == ([], {})
    assert list(home.rglob("originals/*")) == []


def test_the_users_own_values_are_neither_replaced_nor_removed(home):
    path = write(home / "a.json", '{"map": {"a": "on", "b": "off"}}')
    same, other = addition(path), addition(path, ["map", "b"])
    assert change([same, other])[:4] == ([], [], [other], [])
    assert change(drop=[same, other]).paths == []


def test_a_value_that_the_user_changed_stays(home):
    one = addition(home / "a.json")
    change([one])
    write(one.path, '{"map": {"a": "off"}}')
    assert change(drop=[one]).conflicts == [one]
    assert values_of(home / "a.json") == {"map": {"a": "off"}}


def test_a_value_added_for_two_purposes_is_removed_with_the_last_one(home):
    first, second = addition(home / "a.json"), addition(home / "a.json", purpose="disable")
    change([first, second])
    assert change(drop=[first]).paths == []
    assert change(drop=[second]).paths == [first.path]


def test_a_value_the_user_deleted_is_not_brought_back_by_undo(home):
    path = write(home / "a.json", '{"old": 1}')
    change([addition(path)])
    change(overwrite=[Setting(str(path), ["old"], None)])
    change(drop=[addition(path)])
    assert values_of(path) == {}


def test_if_one_file_cannot_be_edited_no_file_is_changed(home):
    broken = write(home / "b.json", '{"map": 1}')
    with pytest.raises(SksError, match="is not a map"):
        change([addition(home / "a.json"), addition(broken)])
    assert not (home / "a.json").exists()


@pytest.mark.needs_symlinks
def test_a_symlinked_settings_file_stays_a_symlink(home):
    real = write(home / "dotfiles/a.json", "{ }")
    (home / "a.json").symlink_to(real)
    change([addition(home / "a.json")])
    assert values_of(real) == {"map": {"a": "on"}}
    change(drop=[addition(home / "a.json")])
    assert (home / "a.json").is_symlink()
    assert real.read_text() == "{ }"


def test_additions_file_version_1_loads(home):
    write(app_paths.additions_file(), read_sample("additions/additions.json"))
    values = {
        "mcpServers": {"sks": {"command": "/new/sks"}},
        "skills": {"disabled": ["pdf", "notes"]},
    }
    path = write(home / ".gemini/settings.json", json.dumps(values))
    skill = write(home / ".gemini/skills/bridge/SKILL.md", "installed-by: sks connect")
    assert do(undo_setup).agents[0].listed_again == ["pdf"]
    assert values_of(path) == {
        "mcpServers": {"sks": {"command": "/old/sks"}},
        "skills": {"disabled": ["notes"]},
    }
    assert not skill.parent.parent.exists()
    assert added_settings.load().kept_listed == ["style"]


def test_the_stored_sample_of_a_budget_addition_loads(home):
    write(app_paths.additions_file(), read_sample("budget/additions.json"))
    path = write(home / ".claude/settings.json", '{"a": 1, "skillListingBudgetFraction": 0.0037}')
    assert do(undo_setup).agents[0].removed == ["budget"]
    assert values_of(path) == {"a": 1}
