"""Discord as the dispatcher sees it."""

import asyncio
import logging
import operator
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from urllib.parse import urljoin

import discord
from tenacity import AsyncRetrying, retry_if_result

from scrubjay_bot.cards.card import Card
from scrubjay_bot.chat.discord import history, members, messages, setup
from scrubjay_bot.chat.discord.client import TOKEN_REJECTED, Client, token
from scrubjay_bot.chat.discord.courier import DiscordCourier
from scrubjay_bot.chat.discord.errors import delivery_error
from scrubjay_bot.chat.discord.intake import Intake
from scrubjay_bot.chat.discord.listener import Listener
from scrubjay_bot.chat.discord.rest import Rest
from scrubjay_bot.chat.discord.retry import BACK_OFF, FIRST_PAUSE
from scrubjay_bot.chat.gateway import LARGE, Account, Channel, ChannelMessage, Event, Inbox, Link
from scrubjay_bot.delivery.courier import DeliveryError, Destination, Message, Untrusted
from scrubjay_bot.settings import Settings, SetupError

log = logging.getLogger(__name__)

_AUTHENTICATION_FAILED = 4004
_STEADY_SECONDS = 120


class DiscordGateway(DiscordCourier):
    """All but `listen` can go over REST, so it works whatever state the connection is in."""

    def __init__(self, settings: Settings, rest: Rest | None = None) -> None:
        super().__init__(settings, rest)
        self._settings = settings
        self.link = Link()
        self._listener: Listener | None = None
        self._closed = threading.Event()
        self._listening: asyncio.Task[object] | None = None

    def _followed(self) -> discord.Guild | None:
        """A large server, while its events come. They come in order with the questions."""
        listener, wanted = self._listener, self._settings.discord_server or 0
        live = listener and self.link.up.is_set() and listener.is_ready()
        server = listener.get_guild(wanted) if listener and live else None
        return server if server and server.chunked and (server.member_count or 0) > LARGE else None

    def account(self, account: str) -> Account:
        server = self._followed()
        if server and (member := server.get_member(int(account))) and not member.bot:
            return members.account_of(member, self._settings)
        return self._rest.run(lambda client: members.fetch_account(client, account))

    def directory(self) -> list[Account]:
        return self._rest.run(members.fetch_directory)

    def reply_place(self, event: Event) -> Destination:
        if event.place.thread != event.id:
            return event.place
        started = self._rest.run(
            lambda client: messages.start_thread(client, event.place, event.text)
        )
        return event.place if started else Destination(event.place.channel)

    def whisper(self, event: Event, message: Message, key: str, *, maybe_sent: bool) -> None:
        if event.reply_token and self._rest.run(
            lambda client: messages.follow_up(client, event, message, maybe_sent)
        ):
            return
        place = event.place if event.kind == "dm" else self.open_dm(event.account)
        self.post(place, message, key, maybe_sent=maybe_sent)

    def show_working(self, event: Event, working: bool) -> bool:
        """It lapses by itself after ten seconds."""
        where = int(
            event.place.thread if event.in_thread and event.place.thread else event.place.channel
        )
        if working:
            self._rest.run(lambda client: client.http.send_typing(where))
        return False

    def above(self, event: Event) -> list[ChannelMessage]:
        return self._rest.run(lambda client: history.above(client, event))

    def show_home(self, account: str, card: Card) -> None:
        """Discord gives a bot no page of its own."""

    def role_holders(self, role: str) -> frozenset[str] | None:
        if not role.isdecimal():
            return None
        if server := self._followed():
            return members.role_holders(server.members, int(role))
        try:
            return self._rest.run(lambda client: members.fetch_role_holders(client, int(role)))
        except DeliveryError as error:
            if not error.permanent:
                raise
            log.info("Cannot tell who holds a role: %s", error)
            return None

    def channel(self, channel: str) -> Channel:
        return self._rest.run(lambda client: history.fetch_channel(client, channel))

    def check_capture(self) -> None:
        self._rest.run(history.check_content)

    def history(
        self, channel: str, since: datetime | None, cursor: str | None
    ) -> Iterator[tuple[str, list[ChannelMessage]]]:
        return history.pages(self._rest, channel, since, cursor)

    def download_headers(self, url: str) -> dict[str, str] | None:
        stand_in = self._settings.discord_api_url
        own = urljoin(stand_in, "/") if stand_in else "https://cdn.discordapp.com/"
        return {} if url.startswith(own) else None

    def listen(self, inbox: Inbox) -> None:
        with closing(Intake(inbox, self.link)) as intake, suppress(asyncio.CancelledError):
            asyncio.run(self._stay_connected(intake))

    def close(self) -> None:
        """Also ends `listen`, from any thread."""
        self._closed.set()
        if task := self._listening:
            with suppress(RuntimeError):  # Its loop has ended already.
                task.get_loop().call_soon_threadsafe(task.cancel)
        super().close()

    async def _stay_connected(self, intake: Intake) -> None:
        # discord.py reconnects by itself, but only once it has been connected.
        self._listening = asyncio.current_task()
        while not self._closed.is_set():
            # A connection that held for a while ends the round, so the pauses start afresh.
            await AsyncRetrying(retry=retry_if_result(operator.not_), wait=BACK_OFF)(
                self._listen, intake
            )
            await asyncio.sleep(FIRST_PAUSE)

    async def _listen(self, intake: Intake) -> bool:
        """False if the connection did not last."""
        began = time.monotonic()
        try:
            await self._connect(intake)
        except SetupError:
            raise
        except discord.LoginFailure:
            raise SetupError(TOKEN_REJECTED) from None
        except discord.PrivilegedIntentsRequired:
            raise SetupError(setup.INTENT_MISSING) from None
        except Exception as error:
            closed = isinstance(error, discord.ConnectionClosed) and error.code
            if closed == _AUTHENTICATION_FAILED:
                raise SetupError(TOKEN_REJECTED) from None
            if isinstance(failure := delivery_error(error), Untrusted):
                raise SetupError(f"{failure}.") from None
            log.warning("Not connected; trying again. %s", failure)
        finally:
            self.link.up.clear()
        return self._closed.is_set() or time.monotonic() - began > _STEADY_SECONDS

    async def _connect(self, intake: Intake) -> None:
        secret = token(self._settings)
        async with Client(self._settings) as client:
            await client.login(secret)
            await setup.check(client)
            flags = client.application_flags
        # Only capture and a mention of the bot's role need this intent, so it is used if granted.
        granted = setup.reads_content(flags)
        async with Listener(self._settings, intake, read_content=granted) as listener:
            self._listener = listener
            await listener.start(secret)
