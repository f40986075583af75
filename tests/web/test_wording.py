"""The pages' two languages, and the library's messages on a page."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import sks.web
from sks.web import wording
from sks.web.wording import for_page

WEB = Path(sks.web.__file__).parent
TRANSLATED = re.compile(r"""(?:\b_\(|said\(request,)\s*(?:"([^"]*)"|'([^']*)')""")


def own_texts():
    paths = [*WEB.glob("templates/*.html"), *WEB.glob("pages/*.py")]
    return {
        "".join(found) for path in paths for found in TRANSLATED.findall(path.read_text("utf-8"))
    }


def fields_of(text):
    return {field for _, field, _, _ in Formatter().parse(text) if field}


def test_every_text_has_a_chinese_twin_with_the_same_fields_and_none_is_left_over():
    texts = own_texts() | set(wording.ON_A_PAGE.values()) | wording.catalog("messages").keys()
    assert texts == wording.catalog("*").keys()
    for text in texts:
        assert fields_of(wording.catalog("*")[text]) == fields_of(text), text


def test_every_sentence_that_is_reworded_is_one_that_the_library_says():
    trees = [
        ast.parse(path.read_text("utf-8"))
        for path in WEB.parent.rglob("*.py")
        if path.stem != "wording"
    ]
    constants = [
        node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)
    ]
    source = "\n".join(str(node.value) for node in constants)
    known = (
        wording.catalog("messages").keys() - wording.ON_A_PAGE.values() | wording.ON_A_PAGE.keys()
    )
    phrases = {one.strip() for text in known for one in re.split(r"\{\w+\}|[.,:()`]", text)}
    assert {phrase for phrase in phrases if phrase not in source} == set()


@pytest.mark.parametrize(
    ("message", "english", "chinese"),
    [
        (
            "The request took over 9 s. See --timeout.",
            "The request took over 9 s.",
            "请求用时超过了 9 秒。",
        ),
        (
            "There is already a server named {a}. See `sks servers edit`.",
            "There is already a server named {a}. Edit that one, or choose another name.",
            "已有名为 {a} 的服务器。请编辑该服务器，或换一个名称。",
        ),
        (
            "git: no option --deep\n  /a path",
            "git: no option --deep\n  /a path",
            "git: no option --deep\n  /a path",
        ),
    ],
)
def test_a_page_gives_its_own_advice_in_its_own_language(message, english, chinese):
    assert for_page(message, "en") == english
    assert for_page(message, "zh") == chinese
