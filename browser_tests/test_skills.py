"""The list of skills, and a skill's page."""

from playwright.sync_api import expect
from support import commit, listed, skill, sks, write

from sks import Library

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
    page.get_by_label("Tag", exact=True).select_option("office")
    skill("zip", more="tags: [archives]\n")
    come_back()
    expect(page.locator("#tags option")).to_have_text(["Any tag", "archives", "office"])
    expect(page.get_by_label("Tag", exact=True)).to_have_value("office")


def test_a_skills_page_has_its_raw_text_and_duplicate_names_show_their_paths(page, look):
    skill("pdf", folder="one")
    path = skill("pdf", more="allowed-tools: Bash\n", body="[//]: # (unseen)\n\u200b", folder="two")
    page.reload()
    page.locator(".skill-row", has_text=str(path.absolute())).get_by_role("link").click()
    page.get_by_text("The raw text").click()
    for text in ("allowed-tools: Bash", "(unseen)", "\\u200b"):
        expect(page.locator("#raw")).to_contain_text(text)
    look("skill-raw")


def test_a_skills_page_has_its_status_and_links_to_its_files(page, home, tmp_path, look):
    body = "Read [the guide](references/a%20guide.md#top), not [this](gone.md).\n\n!`date`\n"
    source = skill("kiln", body=body, root=tmp_path / "source").parent
    write(source / "references/a guide.md", "See [cones](cones.md), and go [back](../SKILL.md).")
    write(source / "references/cones.md", "Cone six")
    for agent in (".claude", ".codex"):
        (home / agent).mkdir()
    sks("add", source, "--agent", "claude-code", "--yes")
    write(home / ".config/skillscripts/skills/kiln/references/cones.md", "Cone ten")
    page.reload()
    page.get_by_role("link", name="kiln").click()
    expect(page.locator("#in-agents dd")).to_contain_text(["Listed from", "Out of reach"])
    expect(page.locator("#skill-text")).to_contain_text("It runs `date` as soon as")
    shown = "".join(page.inner_text("#skill-facts").split())
    for line in sks("status", "kiln").stdout.splitlines():
        if line.startswith(("Source", "Version", "Edits", "Copies", "Claude", "Codex")):
            assert "".join(line.split()) in shown
    look("skill-status")
    article = page.get_by_role("article")
    expect(article.get_by_role("link")).to_have_text(["the guide"])
    article.get_by_role("link", name="the guide").click()
    article.get_by_role("link", name="cones").click()
    expect(article).to_contain_text("Cone ten")
    page.go_back()
    article.get_by_role("link", name="back").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("kiln")


def test_several_skills_are_selected_across_searches_tagged_and_made_the_projects_set(
    page, home, project, look
):
    for name in ("glaze", "kiln", "taxes"):
        skill(name, f"Helps with {name}", "metadata:\n  author: me\n", root=home / ".claude/skills")
    settings = write(".claude/settings.local.json", "{}")
    commit(project)
    page.reload()
    expect(page.locator("#selection")).to_be_hidden()
    page.get_by_label("Select glaze").check()
    page.get_by_role("searchbox").fill("kiln")
    expect(page.locator(".skill-name")).to_have_text(["kiln"])
    page.get_by_label("Select kiln").check()
    page.get_by_role("searchbox").fill("")
    expect(page.get_by_label("Select glaze")).to_be_checked()
    page.get_by_label("Tags for the selected skills").press_sequentially("陶，a/b、clay")
    look("skills-selection")
    page.get_by_role("button", name="Add tags").click()
    page.get_by_text("Changed the tags of 2 skills.").wait_for()
    assert [one.tags for one in Library().skills()] == [["陶", "a/b", "clay"]] * 2 + [[]]

    page.get_by_role("button", name="Use only these").click()
    expect(page.get_by_role("dialog")).to_contain_text("your team may get this change")
    assert settings.read_text() == "{}"
    page.get_by_role("button", name="Confirm").click()
    page.get_by_text("This project has 2 skills on, and 1 off.").wait_for()
    assert "taxes" in settings.read_text()
    expect(page.locator(".skill-row", has_text="taxes")).to_contain_text("Off in this project")
    page.get_by_role("button", name="Turn all on here").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#project-set")).to_be_hidden()
    assert not any(one.disabled for one in Library().skills())


def test_the_switch_turns_on_a_skill_that_is_off_in_this_project(page, own):
    skill("kiln", root=own)
    sks("disable", "kiln", "--local")
    page.reload()
    page.get_by_role("switch").click()
    expect(page.locator(".toast")).to_have_text("kiln is enabled.")
    assert not Library().get("kiln").disabled
