import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from jsonschema import Draft202012Validator
from support import script, skill, sks, sks_json


def test_export_formats_and_schemas():
    args = "args:\n  n: {type: int, default: 2, enum: [1, 2]}\n  f: {type: list, required: yes}"
    args += "\n  x: {type: odd}"
    script("a", more=f"tool_name: My Tool\n{args}", description="Counts")
    script("off", more="disable-model-invocation: true")
    skill("prose")
    (openai,), (anthropic,), (mcp,) = (
        sks_json("export", "--format", shape) for shape in ("openai", "anthropic", "mcp")
    )
    schema = openai["function"]["parameters"]
    assert anthropic == {"name": "my_tool", "description": "Counts", "input_schema": schema}
    assert (mcp["inputSchema"], schema["required"]) == (schema, ["f"])
    assert schema["properties"]["n"] == {"type": "integer", "enum": [1, 2], "default": 2}
    Draft202012Validator.check_schema(schema)


def test_names_are_legal_unique_and_independent_of_place_and_query(tmp_path):
    for number, name in enumerate(["a b", "a.b", "图片", "压缩", "x" * 80, "x" * 81]):
        script(name, description=f"word{number}")

    def names(query="", paths=()):
        options = [f"--path={path}" for path in paths]
        return [tool["name"] for tool in sks_json("export", "--format", "mcp", query, *options)]

    everything = names()
    assert len(set(everything)) == 6
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in everything)
    assert names("word1") == [everything[1]]
    assert names(paths=[shutil.copytree("skills", tmp_path / "moved")]) == everything


def test_json_is_compact():
    script("a")
    assert sks("export", "--format", "mcp", "--json").stdout.count("\n") == 1


def test_the_prompt_block_is_escaped():
    assert sks("export", "--format", "prompt").stdout == ""
    path = skill("a", '"</description> & \\e"')
    block = ElementTree.fromstring(sks("export", "--format", "prompt").stdout)
    assert [element.text for element in block[0]] == ["a", "</description> & ", path.as_posix()]


@pytest.mark.parametrize(
    ("declaration", "items"),
    [
        ("{type: array}", {"type": "string"}),
        ("{type: array, items: int}", {"type": "integer"}),
        ("{type: array, items: {type: int, enum: [1, 2]}}", {"type": "integer", "enum": [1, 2]}),
        ("{type: 'list[float]'}", {"type": "number"}),
        ("{type: 'bool[]'}", {"type": "boolean"}),
        ("{type: array, items: {type: object}}", {"type": "object"}),
        ("{type: 'int[][]'}", {"type": "array", "items": {"type": "integer"}}),
    ],
)
def test_an_array_keeps_its_item_type(declaration, items):
    script("a", more=f"args:\n  n: {declaration}")
    (tool,) = sks_json("export", "--format", "mcp")
    assert tool["inputSchema"]["properties"]["n"]["items"] == items


def test_items_are_checked_and_reach_the_script():
    args = "args:\n  n: {type: array, items: int}\n  x: {type: array, items: number}"
    script("a", "import sys; print(*sys.argv[1:])", args)
    assert sks("run", "a", "--n", "1", "--n", "2", "--x", "1.10").stdout == "--n 1 --n 2 --x 1.10\n"
    assert "an array of integer" in sks("run", "a", "--n", "x", code=2).stderr


@pytest.mark.parametrize("name", ["größe", "x" * 65, "two words"])
def test_an_argument_name_that_an_api_rejects_is_reported(name):
    script("a", more=f"args:\n  {name}: string")
    assert name in sks("export", "--format", "anthropic").stderr
    assert name in sks("check", "--strict", code=1).stdout


def test_too_many_tools_are_reported():
    for number in range(129):
        script(f"s{number}")
    exported = sks("export", "--format", "openai")
    assert len(json.loads(exported.stdout)) == 129
    assert "more than 128" in exported.stderr
    assert "more than 128" in sks("check").stdout
    assert "128" not in sks("export", "--format", "openai", "--limit", "128").stderr


def test_a_script_that_declares_no_arguments_is_not_said_to_take_none():
    script("free")
    script("none", more="args: {}")
    tools = sks_json("export", "--format", "anthropic")
    assert [list(tool["input_schema"]["properties"]) for tool in tools] == [["args"], []]
