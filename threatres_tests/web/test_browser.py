"""What only a browser can show: keys, the content security policy, themes and a narrow screen."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from threatres_tests.builders import claim, load, resolve
from threatres_tests.web.client import listening, sign_in_link


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, workspace, incidents):
    """Fails on any script error, any breach of the policy, and any request to another host."""
    faults = []
    with listening(workspace) as address, browser.new_context(base_url=address) as context:
        context.request.get(sign_in_link(workspace))
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        yield page
    assert not faults


def test_from_a_search_to_a_victim_by_keyboard(page):
    page.goto("/")
    page.keyboard.press("/")
    page.keyboard.type("norvale\n")
    page.wait_for_url("**/search?q=norvale")
    page.keyboard.press("f")
    page.locator("[name=kind]").select_option("notice")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url("**/search?q=norvale&kind=notice")
    page.keyboard.press("e")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "Norvale Freight" in download.value.path().read_text("utf-8")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.wait_for_url("**/events/*")
    page.keyboard.press("v")
    expect(page.get_by_role("heading", name="Timeline")).to_be_visible()


def test_from_a_screening_to_a_watchlist_and_its_report(page, tmp_path):
    (sheet := tmp_path / "suppliers.csv").write_text("Supplier,Tier\nNorvale Freight,1\nQuillon Dental Europe,2\n")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/screen")
    page.locator("[name=file]").set_input_files(sheet)
    page.get_by_role("button", name="Check the list").click()
    page.get_by_role("link", name="Keep watching this list").click()
    page.get_by_label("Name of the watchlist").fill("Key suppliers")
    page.get_by_role("button", name="Start watching").click()
    page.get_by_label("Tick every row").check()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Dismiss their possible matches").click()
    expect(page.locator("tbody .supplier-status")).to_have_text(["Hit", "Clear"])
    page.get_by_role("link", name="Supplier report").click()
    page.get_by_role("button", name="Open the report").click()
    expect(page.locator(".lead")).to_contain_text("1 of 2 suppliers has been named")
    expect(page.locator(".title")).to_have_css("display", "flex")


def test_a_chart_is_read_by_keyboard_and_back_restores_the_form(page):
    page.goto("/counts?by=year")
    page.locator("[data-chart] a").last.focus()
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".readout:visible")).to_have_text("2024: 2 incidents")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="2 incidents")).to_be_visible()
    page.get_by_label("Search").fill("quillon")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="1 incident")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("")


def test_the_theme_follows_the_system_until_it_is_switched(page):
    def ink():
        return page.evaluate("getComputedStyle(document.body).color")

    page.goto("/")
    light = ink()
    page.emulate_media(color_scheme="dark")
    assert ink() != light
    page.get_by_role("button", name="Light / dark").click()
    page.reload()
    assert ink() == light


def test_no_page_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/search")
    for path in page.eval_on_selector_all(".side nav a, [data-row]", "links => links.map(link => link.href)"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_question_is_decided_by_one_key_and_undone_by_another(page, workspace):
    load(workspace, "mirror", [claim("Halden Marine", "2024-03-01"), claim("Halden Marine", "2024-04-15")])
    resolve(workspace)
    page.goto("/review")
    page.keyboard.press("r")
    page.keyboard.type("same desk\n")
    page.keyboard.press("Escape")
    page.keyboard.press("d")
    expect(page.locator("tbody tr")).to_contain_text("Differentsame desk")
    page.keyboard.press("u")
    expect(page.locator("tbody tr")).to_contain_text("undone")
    expect(page.get_by_role("heading", name="Is this the same incident?")).to_be_visible()
