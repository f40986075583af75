import json
import tomllib
from copy import deepcopy

import pytest
from support import write

from sks import SksError
from sks.formats.settings_file import SettingsFile, format_inline

FILES = [
    ("settings.json", '{\n  "model": "x"\n}\n', json),
    ("config.toml", '# mine\nmodel = "x"\n\n[other]\nkey = 1\n', tomllib),
]


def assign(path, keys, value):
    file = SettingsFile(str(path), path.read_bytes())
    holder = values = deepcopy(file.values)
    for key in keys[:-1]:
        holder = holder.setdefault(key, {})
    holder[keys[-1]] = value
    data = file.render(values)
    path.write_bytes(data)
    return data != file.data


@pytest.mark.parametrize(("name", "text", "parser"), FILES)
@pytest.mark.parametrize("value", [False, ["a"], {"on": True}])
def test_any_value_can_be_set_at_any_depth(name, text, parser, value):
    path = write(name, text)
    assert assign(path, ["a", "b", "c"], value)
    assert parser.loads(path.read_text()) == parser.loads(text) | {"a": {"b": {"c": value}}}
    assert not assign(path, ["a", "b", "c"], value)


@pytest.mark.parametrize(("name", "text", "parser"), FILES)
def test_a_table_is_replaced_as_a_whole(name, text, parser):
    path = write(name, text)
    assign(path, ["a"], {"kept": 1, "gone": 2})
    assign(path, ["a"], {"kept": 1, "new": 3})
    assert parser.loads(path.read_text())["a"] == {"kept": 1, "new": 3}


@pytest.mark.parametrize("name", ["settings.json", "config.toml"])
def test_a_broken_file_is_left_alone(name):
    path = write(name, "{broken")
    with pytest.raises(SksError, match="was not changed") as refusal:
        assign(path, ["a"], 1)
    assert refusal.value.code == "damaged_file"
    assert path.read_text() == "{broken"


def test_a_toml_setting_fits_in_a_message():
    line = format_inline("config.toml", ["servers", "sks"], {"args": ["mcp"]})
    assert line == 'sks = {args = ["mcp"]}, under [servers]'
