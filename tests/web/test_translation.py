"""The pages' two languages, and the library's messages on a page."""

import pickle
import subprocess
import sys
from pathlib import Path
from string import Formatter

import polib
import pytest

from sks.base.errors import SksError, as_sks_error
from sks.base.message import Message, join, sanitize
from sks.web.translation import LOCALE_FOLDER, translate

TIMEOUT = "The request took over {seconds:g} seconds. To allow longer, pass --timeout."


def fields_of(template):
    return {tuple(field) for _, *field in Formatter().parse(template) if field[0]}


def test_every_message_is_translated_and_no_translation_is_stale():
    tool = Path(__file__).parents[2] / "tools" / "translations.py"
    result = subprocess.run([sys.executable, tool, "--check"], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_translations_use_only_the_fields_of_their_message(language):
    for entry in polib.pofile(str(LOCALE_FOLDER / f"{language}.po")):
        assert fields_of(entry.msgstr) <= fields_of(entry.msgid), entry.msgid


def test_pages_drop_advice_that_is_for_a_terminal():
    message = Message(TIMEOUT, seconds=9)
    assert translate("en", message) == "The request took over 9 seconds."
    assert translate("zh", message) == "请求用时超过了 9 秒。"


def test_values_are_never_translated_or_formatted():
    message = Message("The scan path {path} does not exist.", path="Page not found. {path}")
    assert translate("zh", message) == "扫描路径 Page not found. {path} 不存在。"
    assert translate("zh", "Page not found.") == "Page not found."
    assert translate("zh", join([])) == ""


def test_nested_errors_are_translated_after_crossing_a_process_boundary():
    cause = SksError(Message(TIMEOUT, seconds=9), "timeout")
    error = SksError(Message("{error} It can't be installed.", error=cause), "file", ["/a {b}"])
    copy = pickle.loads(pickle.dumps(error))
    assert translate("zh", copy) == "请求用时超过了 9 秒。 无法安装它。\n  /a {b}"


def test_translating_does_not_bring_back_a_masked_value():
    message = Message("Details: {detail}", detail="key s3cret")
    masked = sanitize(message, lambda text: text.replace("s3cret", "***"))
    assert translate("zh", masked) == "详情：key ***"
    assert translate("zh", sanitize(message, lambda text: text[:12])) == "Details: key"


def test_an_os_error_that_was_raised_with_a_message_is_translated():
    error = as_sks_error(OSError(Message("Can't copy {source}: {cause}", source="/a", cause="x")))
    assert translate("zh", error) == "无法复制 /a：x"
