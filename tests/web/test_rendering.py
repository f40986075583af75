import re

import pytest

from sks.web.rendering import render_markdown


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
    html = render_markdown(text)
    assert set(re.findall(r"<(\w+)", html)) <= {"p", "a"}
    assert all(link.startswith("https://") for link in re.findall(r'href="([^"]*)', html))


def test_a_relative_link_is_reduced_to_its_text():
    assert render_markdown("See [the notes](notes.md).") == "<p>See the notes.</p>\n"


def test_only_a_file_that_the_app_serves_is_shown_or_linked():
    served = {("a.png", True): "/a?1", ("a.png", False): "/a?1&download"}
    html = render_markdown("![A](a.png) ![B](b.png) [C](a.png)", lambda *link: served.get(link))
    assert html == '<p><img src="/a?1" alt="A"> ![B](b.png) <a href="/a?1&amp;download">C</a></p>\n'
