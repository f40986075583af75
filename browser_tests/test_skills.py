"""The list of skills, and a skill's page."""

from playwright.sync_api import expect
from support import listed, skill, write

BODY = "# Reading PDFs\n\nRun `scripts/read.py`.\n\n<script>alert(1)</script> [Gone](assets/x.md)\n"


def test_the_list_is_searched_filtered_and_paged_and_back_works(page, look):
    expect(page.get_by_text("No skills yet")).to_be_visible()
    skill("pdf", "Extract tables from PDF files", "tags: [documents]\n")
    for number in range(35):
        skill(f"task-{number:02}", "Deploy a service, and roll it back if it fails")
    page.reload()
    names = page.locator(".skill-name")
    expect(names).to_have_count(30)
    look("skills")
    page.get_by_role("link", name="Next").click()
    expect(names).to_have_count(6)
    page.get_by_role("searchbox").press_sequentially("tables")
    expect(names).to_have_text(["pdf"])
    page.get_by_label("State").select_option("disabled")
    expect(page.get_by_role("heading", name="No skill matches")).to_be_visible()
    assert page.url.endswith("/?q=tables&state=disabled")
    page.go_back()
    expect(names).to_have_text(["pdf"])
    page.go_back()
    expect(names).to_have_count(6)
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_a_late_reply_does_not_replace_a_newer_one(page):
    skill("pdf")
    skill("zip")
    page.reload()
    held = []
    page.route("**/results?q=pdf", lambda route: held.append(route))
    with page.expect_event("requestfailed", lambda request: request.url.endswith("q=pdf")):
        with page.expect_request("**/results?q=pdf"):
            page.get_by_role("searchbox").fill("pdf")
        page.get_by_role("searchbox").fill("zip")
    expect(page.locator(".skill-name")).to_have_text(["zip"])


def test_a_skill_is_read_toggled_tagged_and_removed(page, look):
    header = "tags: [documents]\ntriggers: [get the table out of this report]\n"
    path = skill("pdf", "Extract tables from PDF files", header, BODY)
    write("skills/pdf/scripts/read.py", "print('<b>')\n")
    page.reload()
    page.get_by_role("link", name="pdf").click()
    expect(page.get_by_role("article")).to_contain_text("<script>alert(1)</script>")
    expect(page.locator(".triggers")).to_contain_text("get the table out of this report")
    look("skill")
    page.get_by_role("link", name="scripts/read.py").click()
    expect(page.get_by_role("article")).to_have_text("print('<b>')")
    look("skill-file")
    page.go_back()
    page.get_by_role("switch").click()
    expect(page.get_by_role("switch")).not_to_be_checked()
    page.get_by_label("New tags").fill("office")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="office")).to_be_visible()
    page.get_by_label("Remove the tag documents").click()
    expect(page.get_by_role("link", name="documents")).to_have_count(0)
    assert "office" in path.read_text()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text(str(path.parent))
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("pdf is in the trash.")).to_be_visible()
    assert listed() == []


def test_a_slow_double_click_under_a_filter_changes_only_one_skill(page):
    for name in ("first", "second", "third"):
        skill(name)
    page.goto("./?state=enabled")
    switch = page.get_by_label("Enable first")
    box = switch.bounding_box()
    for message in ("first is disabled.", "first is enabled.", "first is disabled."):
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        page.get_by_text(message).wait_for()
    expect(switch).to_be_focused()
    expect(switch).not_to_be_checked()
    page.get_by_role("searchbox").click()
    expect(page.locator(".skill-name")).to_have_text(["second", "third"])


def test_back_returns_to_the_same_place_and_query(page):
    for number in range(40):
        skill(f"task-{number:02}", "Deploy a service")
    page.reload()
    page.get_by_role("searchbox").fill("deploy")
    page.locator("[data-words=deploy]").wait_for()
    for link in (
        page.locator(".skill-name").nth(20),
        page.get_by_role("link", name="Next"),
    ):
        link.scroll_into_view_if_needed()
        place = page.evaluate("scrollY")
        link.click()
        page.wait_for_function("() => scrollY === 0")
        page.go_back()
        page.wait_for_function("place => scrollY === place", arg=place)
        expect(page.get_by_role("searchbox")).to_have_value("deploy")
        assert place > 0


def test_the_tag_menu_and_a_second_tab_follow_changes_and_keep_what_is_typed(page, come_back):
    skill("pdf")
    page.reload()
    other = page.context.new_page()
    other.goto(page.locator(".skill-name").get_attribute("href"))
    other.get_by_label("New tags").fill("office")
    page.get_by_role("switch").click()
    expect(other.get_by_role("switch")).not_to_be_checked()
    expect(other.get_by_label("New tags")).to_be_focused()
    held = []
    other.route("**/skill/tag", lambda route: held.append(route))
    other.keyboard.press("Enter")
    other.keyboard.type("next")
    held[0].continue_()
    expect(other.get_by_label("New tags")).to_have_value("next")
    expect(page.locator("#tags option")).to_have_text(["Any tag", "office"])
    page.get_by_label("Tag").select_option("office")
    skill("zip", more="tags: [archives]\n")
    come_back()
    expect(page.locator("#tags option")).to_have_text(["Any tag", "archives", "office"])
    expect(page.get_by_label("Tag")).to_have_value("office")


def test_a_skills_page_has_its_raw_text_and_duplicate_names_show_their_paths(page, look):
    skill("pdf", folder="one")
    path = skill("pdf", more="allowed-tools: Bash\n", body="[//]: # (unseen)\n\u200b", folder="two")
    page.reload()
    page.locator(".skill-row", has_text=str(path.absolute())).get_by_role("link").click()
    page.get_by_text("The raw text").click()
    for text in ("allowed-tools: Bash", "(unseen)", "\\u200b"):
        expect(page.locator("#raw")).to_contain_text(text)
    look("skill-raw")
