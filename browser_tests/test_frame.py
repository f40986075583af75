"""What every page has: the guard, the languages and the themes."""

from playwright.sync_api import expect
from support import skill
from support.web import origin_of


def test_a_browser_without_the_secret_gets_nothing(browser, address):
    stranger = browser.new_page()
    assert stranger.goto(origin_of(address)).status == 401
    stranger.close()


def test_a_page_on_another_port_cannot_act_for_the_user(browser, address, serve):
    other = serve(lambda request: request.reply(200, b"<p>Hello", Content_Type="text/html"))
    page = browser.new_page()
    page.goto(address)
    page.goto(other)
    target = f"{address}chat/new"
    with page.expect_response(target) as response:
        page.evaluate(
            """target => {
                const form = Object.assign(document.createElement("form"), {method: "post"});
                form.action = target;
                document.body.appendChild(form).submit();
            }""",
            target,
        )
    assert response.value.status == 403
    page.close()


def test_another_port_learns_no_secret_and_its_link_to_the_app_works(browser, address, serve):
    heard = []

    def answer(request):
        heard.append(str(request.headers))
        request.reply(200, f'<a href="{address}">sks</a>'.encode(), Content_Type="text/html")

    other = serve(answer)
    skill("linking", body=f"[Elsewhere]({other})")
    page = browser.new_page()
    page.goto(address)
    page.get_by_role("link", name="linking").click()
    page.get_by_role("link", name="Elsewhere").click()
    page.get_by_role("link", name="sks").click()
    expect(page.get_by_role("heading", name="Skills")).to_be_visible()
    assert address.split("/")[3] not in "".join(heard)
    assert "cookie" not in "".join(heard).lower()
    page.close()


def test_the_link_that_skips_to_the_content_stays_on_its_page(page):
    page.goto("servers")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    assert page.url.endswith("/servers")


def test_ui_starts_in_the_browsers_language_and_can_switch(browser, address):
    page = browser.new_page(locale="zh-CN")
    page.goto(address)
    expect(page.get_by_role("link", name="服务器")).to_be_visible()
    page.get_by_role("button", name="English").click()
    expect(page.get_by_role("link", name="Servers")).to_be_visible()
    page.close()


def test_the_chosen_theme_survives_a_reload(page, look):
    page.goto("nowhere")
    look("failure")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_attribute("data-theme", "dark")
