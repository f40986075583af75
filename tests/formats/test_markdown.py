"""Sections, links and inline code are found on the right lines, and never in a code block."""

import re

import pytest

from sks.formats import markdown


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("after_fence", ["", " ", "\t"])
def test_a_code_block_ends_at_its_fence(newline, after_fence):
    lines = ["```", "# No [a](a.md)", f"```{after_fence}", "", "## Ünï *b*", "[c](d%20e.md#top)"]
    text = newline.join(lines)
    assert markdown.find_sections(text) == [("Ünï *b*", 2, 4, 6)]
    assert markdown.find_relative_links(text) == [(5, "d e.md")]


def test_footnotes_and_lines_after_wrapped_code_count():
    text = "Run `a\nb`, then\n`scripts/c`.[^1]\n\n[^1]: [d](d.md)\n\n[^2]: `scripts/e`\n"
    spans = markdown.find_code_spans(text, re.compile("scripts/"))
    assert [(span.line, span.code) for span in spans] == [(2, "scripts/c"), (6, "scripts/e")]
    assert markdown.find_relative_links(text) == [(4, "d.md")]


def test_the_first_paragraph_may_be_in_a_quote_or_a_list():
    assert markdown.first_paragraph("# Title\n\n> One\n> **two**") == "One **two**"
    assert markdown.first_paragraph("# Title\n\n- One\n  two\n- Three") == "One two"
    assert markdown.first_paragraph("    code\n\n# Title") == "Title"
