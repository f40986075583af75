import re
from pathlib import Path
from string import Formatter

import pytest

import sks.web
from sks.web import rendering
from sks.web.rendering import markdown

_TRANSLATED = re.compile(r"""\b_\(\s*(?:"([^"]*)"|'([^']*)')""")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "![picture](https://example.invalid/a.png)",
        "[link](javascript:alert(1))",
        "[link](data:text/html,hello)",
        "[link](/servers)",
    ],
)
def test_markdown_neither_runs_nor_loads_anything(text):
    html = markdown(text)
    assert set(re.findall(r"<(\w+)", html)) <= {"p", "a"}
    assert all(link.startswith("https://") for link in re.findall(r'href="([^"]*)', html))


def test_a_relative_link_leaves_its_words():
    assert markdown("See [the notes](notes.md).") == "<p>See the notes.</p>\n"


def test_every_text_of_a_template_has_a_chinese_twin_with_the_same_fields():
    templates = Path(sks.web.__file__).with_name("templates").rglob("*.html")
    matches = [
        match for path in templates for match in _TRANSLATED.findall(path.read_text("utf-8"))
    ]
    texts = {"".join(match) for match in matches}
    assert texts - rendering.chinese().keys() == set()
    for text in texts:
        assert fields_of(rendering.chinese()[text]) == fields_of(text), text


def fields_of(text):
    return {field for _, field, _, _ in Formatter().parse(text) if field}
