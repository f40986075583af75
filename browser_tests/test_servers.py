"""The page of servers."""

import json
import shlex
import sys

from playwright.sync_api import expect
from support import REPOSITORY


def test_a_server_is_added_tested_edited_switched_and_removed(page, look, home):
    page.goto("/servers")
    look("servers-empty")
    dialog = page.get_by_role("dialog")
    command = [sys.executable, str(REPOSITORY / "tests/support/upstream.py")]
    page.get_by_role("button", name="Add a server").click()
    dialog.get_by_label("Name").fill("my notes")
    dialog.get_by_label("Command").fill(shlex.join(command))
    dialog.get_by_label("Variables").fill("SECRET=hunter2")
    dialog.get_by_role("button", name="Save").click()

    page.get_by_role("button", name="Edit").click()
    dialog.get_by_label("Description").fill("Reads <b>notes</b>")
    look("servers-edit")
    dialog.get_by_role("button", name="Save").click()
    page.get_by_text("Reads <b>notes</b>").wait_for()
    assert "hunter2" in (home / ".config/skillscripts/mcp.json").read_text()
    assert "hunter2" not in page.content()

    page.get_by_role("button", name="Test").click()
    page.get_by_text("whoami").wait_for()
    look("servers")
    page.get_by_role("switch").press("Space")
    expect(page.get_by_role("switch")).not_to_be_checked()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("No servers yet")).to_be_visible()


def test_pasting_says_what_was_left_out_and_an_address_can_be_added(page, serve):
    url = serve(lambda request: request.reply(401, {}))
    page.goto("/servers")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Paste settings").click()
    servers = {"good": {"url": url}, "broken": {"args": []}}
    dialog.get_by_role("textbox").fill(json.dumps({"mcpServers": servers}))
    dialog.get_by_role("button", name="Add these servers").click()
    expect(dialog).to_contain_text("Not added: broken")
    dialog.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Test").click()
    page.get_by_text("The last test failed").wait_for()

    page.get_by_role("button", name="Add a server").click()
    dialog.get_by_label("Name").fill("remote")
    dialog.get_by_label("An address").check()
    dialog.get_by_label("URL").fill(f"{url}/?key=hunter2")
    dialog.get_by_role("button", name="Save").click()
    expect(page.locator(".server > code").last).to_have_text(f"{url}/?key=***")
