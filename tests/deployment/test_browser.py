"""The pages, in Chromium."""

import pytest
from playwright.sync_api import sync_playwright

from tests.deployment.debian import installed
from tests.support.escalation import Escalation, serving

pytestmark = pytest.mark.deployment

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def phone(team):
    """A page, the server's URL, and the requests for anything else, which are stopped."""
    chromium, outside = installed("chromium", "chromium", "fonts-dejavu-core"), []
    with serving(team) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(**PHONE)
        page.route(
            lambda address: not address.startswith(url),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        yield page, url, outside


def test_a_phone_shows_the_buttons_without_scrolling_and_they_work(team, phone, tmp_path):
    (page, url, outside), run = phone, Escalation(team)
    link = f"https://ci.example.com/runs/{'7' * 90}?a=1&b=2"
    detail = "\n".join([*(f"Line {n} of the log" for n in range(150)), f"See ({link})."])
    blocker = run.report(
        "The accounting tool refuses my key.", detail=detail, options=["Renewed", "Skip tonight"]
    )
    run.work()
    page.goto(f"{url}/blockers/{run.pings[0].delivery.link_token}")
    page.screenshot(path=tmp_path / "phone.png")

    boxes = [button.bounding_box() for button in page.get_by_role("button").all()]
    assert len(boxes) >= 6 and all(b["height"] >= 44 and b["y"] + b["height"] <= 640 for b in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.get_by_role("link").get_attribute("href") == link

    page.get_by_role("button", name="Acknowledge").tap()
    page.get_by_text("Acknowledged by ada").wait_for()
    page.get_by_role("textbox").fill("Made a new key.")
    page.get_by_role("button", name="Resolve").tap()
    page.get_by_text("Resolved by ada").wait_for()
    assert (run.read(blocker).resolved_note, outside) == ("Made a new key.", [])


def test_the_api_reference_needs_no_other_server(phone):
    page, url, outside = phone
    page.goto(f"{url}/docs", wait_until="networkidle")
    page.get_by_text("Take Alerts").wait_for()
    assert outside == []
