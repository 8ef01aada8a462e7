"""Hands what Discord reports to the inbox, off the event loop. It outlives any one connection."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from scrubjay_bot.chat.discord.retry import persist
from scrubjay_bot.chat.gateway import Account, CaptureSink, Event, Inbox, Link


class Intake:
    def __init__(self, inbox: Inbox, link: Link) -> None:
        self._inbox = inbox
        self.link = link
        # One thread keeps things in order, and leaves the others free for interactions.
        self._in_order = ThreadPoolExecutor(1, "discord-intake")
        self._accounts: dict[str, Account] = {}
        self.behind_since: datetime | None = None
        """Kept until catching up finishes, in case a session ends halfway through."""

    async def accept_once(self, event: Event) -> None:
        await asyncio.to_thread(self._inbox.accept, event)

    async def accept(self, event: Event) -> None:
        """Discord never sends a message again, so keep it until it is stored."""
        run = asyncio.get_running_loop().run_in_executor
        await persist("store a message", lambda: run(self._in_order, self._inbox.accept, event))

    async def overhear(self, event: Event) -> None:
        def accept_if_attended() -> None:
            if self._inbox.attends(event.place, event.text):
                self._inbox.accept(event)

        run = asyncio.get_running_loop().run_in_executor
        await persist("store a message", lambda: run(self._in_order, accept_if_attended))

    async def captures(self, change: Callable[[CaptureSink], None]) -> None:
        run = asyncio.get_running_loop().run_in_executor
        await persist("keep a message", lambda: run(self._in_order, change, self._inbox.captures))

    async def observe(self, account: Account) -> None:
        self._accounts[account.id] = account

        def store_latest() -> None:
            # A late retry of someone's joining must not undo their leaving.
            self._inbox.observe(self._accounts[account.id])

        run = asyncio.get_running_loop().run_in_executor
        await persist("store a change of member", lambda: run(self._in_order, store_latest))

    def regrouped(self) -> None:
        """One role or overwrite can change many channels, so none is named."""
        self._inbox.regrouped(None)

    async def form_text(self, account: str, action: str) -> str:
        return await asyncio.to_thread(self._inbox.form_text, account, action)

    async def connected(self) -> None:
        since = await persist("read the members", lambda: asyncio.to_thread(self._inbox.connected))
        self.behind_since = min(filter(None, (since, self.behind_since)), default=None)

    async def recent_dms(self) -> list[int]:
        places = await persist("list the DMs", lambda: asyncio.to_thread(self._inbox.recent_places))
        return [int(place.channel) for place in places if place.direct]

    async def report(self, summary: str) -> None:
        await persist(
            "tell the admins", lambda: asyncio.to_thread(self._inbox.report, "event", summary)
        )

    def close(self) -> None:
        self._in_order.shutdown(wait=False, cancel_futures=True)
