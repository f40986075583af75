"""A value that a model has chosen never becomes an option."""

import pytest
from support import script

from sks import Library, SksError
from sks.run import command
from sks.skills.document import SkillDocument


def built(template, value, by_model=True):
    kind = "array" if isinstance(value, list) else "string"
    script("tool", more=f"command_template: {template}\nargs:\n  ref: {kind}")
    document = SkillDocument.read(Library().get("tool"))
    return command.build_command(document, {"ref": value}, [], by_model=by_model)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("git log {ref}", "--output=notes"),
        ("git log --oneline {ref}", "--output=notes"),
        ("git log -r {ref}", "--output=notes"),
        ("git log {ref}..HEAD", "--output=notes"),
        ("git log {ref} -- src", "--output=notes"),
        ("git shortlog -e {ref}", "--output=notes"),
        ("env -- git log {ref}", "--output=notes"),
        ("git log --ref {ref}", "--output=notes"),
        ("grep -e {ref}", "-x"),
        ("sort {ref}", ["a", "-o", "notes"]),
        ("sort --ref {ref}", ["a", "-onotes"]),
        ("python3 {filepath} {ref}", "--force"),
    ],
)
def test_a_value_starting_with_a_dash_is_refused_for_a_model_but_not_a_person(template, value):
    with pytest.raises(SksError, match="could treat it as an option"):
        built(template, value)
    assert built(template, value, by_model=False)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("git log -- {ref}", "-x"),
        ("git log --grep={ref}", "-x"),
        ("cat ./{ref}", "-x"),
        ("git log {ref}", "-5"),
        ("git commit -m {ref}", "- one thing"),
    ],
)
def test_a_value_starting_with_a_dash_is_passed_where_it_is_surely_data(template, value):
    assert built(template, value)[-1].endswith(value)


@pytest.mark.parametrize("template", ["", "git log", "python3 {filepath}"])
def test_a_generated_option_is_joined_to_a_value_starting_with_a_dash(template):
    assert built(template, "-x")[-1] == "--ref=-x"
    assert built(template, "x")[-2:] == ["--ref", "x"]
