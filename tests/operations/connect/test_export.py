import re
import shutil
from xml.etree import ElementTree

from jsonschema import Draft202012Validator
from support import script, skill, sks, sks_json

from sks import Library
from sks.operations.connect.export import tool_definitions


def test_shapes_and_schemas():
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

    def names(query="", paths=None):
        return [tool["name"] for tool in tool_definitions(Library(paths=paths), "mcp", query)]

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
    assert [element.text for element in block[0]] == ["a", "</description> & ", str(path)]
