"""Signing in, with the SDK's client, Chromium, the running product and each chat platform."""

import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.async_api import async_playwright

from tests.deployment.debian import installed
from tests.deployment.test_browser import PHONE
from tests.journeys.conftest import servers, stack, world  # noqa: F401
from tests.support.assistant import CODE

pytestmark = pytest.mark.deployment


def test_a_teammate_connects_an_assistant_uses_it_and_disconnects_it(world, tmp_path):  # noqa: F811
    chromium = installed("chromium", "chromium", "fonts-dejavu-core")
    ada, address = world.user("ada"), f"{world.stack.url}/mcp"
    world.write("system", "office.md", "The office opens at eight.")
    links = asyncio.Queue()

    async def use(auth):
        async with (
            httpx2.AsyncClient(auth=auth, timeout=90, trust_env=False) as http,
            Client(streamable_http_client(address, http_client=http)) as client,
        ):
            answer = await client.call_tool("ask", {"question": "When does the office open?"})
            return answer.structured_content["citations"][0]["quote"]

    async def run(browser):
        auth = BrowserAuth("Desk Helper", open_url=links.put)
        using, page = asyncio.create_task(use(auth)), await browser.new_page(**PHONE)
        await page.goto(await links.get())
        await page.get_by_role("heading", name="Desk Helper").wait_for()
        await page.get_by_text("You will return to a program on this computer.").wait_for()
        await page.screenshot(path=tmp_path / "consent.png")
        assert await page.evaluate("document.documentElement.scrollWidth") == 360

        forwarded = await browser.new_page()
        await forwarded.goto(page.url)
        await forwarded.get_by_text("began in another browser").wait_for()

        await page.get_by_role("textbox").fill("AAAA-AAAA-AAAA")
        await page.get_by_role("button", name="Connect").tap()
        await page.get_by_role("alert").wait_for()
        await page.get_by_role("textbox").fill(CODE.search(world.dm(ada, "connect Claude").text)[0])
        await page.keyboard.press("Enter")
        assert await using == "The office opens at eight."

        world.sees(ada, "Your assistant is connected")
        listed = world.dm(ada, "my assistants")
        world.click(ada, listed, listed.controls[0])
        using = asyncio.create_task(use(auth))
        await page.goto(await links.get())
        await page.get_by_role("button", name="Cancel").tap()
        [refusal] = await asyncio.gather(using, return_exceptions=True)
        assert "access_denied" in repr(refusal)

    async def in_chromium():
        async with async_playwright() as playwright:
            await asyncio.wait_for(
                run(await playwright.chromium.launch(executable_path=chromium)), 180
            )

    asyncio.run(in_chromium())
