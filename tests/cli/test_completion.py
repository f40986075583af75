import os

import pytest
from support import script, skill, sks


@pytest.fixture(autouse=True)
def skills():
    body = "# Getting started\n\nGo.\n\n# Get $(touch ran)\n"
    skill("guide", more="tags: [docs, 'd$(touch ran)']\n", body=body)
    script("resize", more="tags: [draw]\nargs:\n  format: {enum: [png, '`x`'], description: $(x)}")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("connect claude-c", ["claude-code"]),
        ("hook code", ["codex"]),
        ("list --tag d", ["docs", "draw"]),
        ("tag guide --remove d", ["docs"]),
        ("show guide --section get", ["get-touch-ran", "getting-started"]),
        ("show absent -s su", ["summary"]),
        ("run resize --", ["--format", "--help"]),
        ("run resize --format ", ["png"]),
        ("run resize -- --", []),
        ("run --dry", ["--dry-run"]),
    ],
)
def test_only_names_without_special_characters_are_completed(line, offered):
    position = str(len(line.split(" ")))
    words = {"_SKS_COMPLETE": "complete_bash", "COMP_WORDS": f"sks {line}", "COMP_CWORD": position}
    assert sks(env=os.environ | words).stdout.split() == offered


def test_an_offered_section_can_be_shown():
    assert "Go." in sks("show", "guide", "--section", "getting-started").stdout
