"""Delivery to Discord over REST alone."""

import logging
from collections.abc import Set

import discord

from scrubjay_bot.cards.card import Card
from scrubjay_bot.chat.discord import messages
from scrubjay_bot.chat.discord.audience import fetch_audience
from scrubjay_bot.chat.discord.render import render
from scrubjay_bot.chat.discord.rest import Rest
from scrubjay_bot.delivery.courier import Audience, DeliveryError, Destination, Message
from scrubjay_bot.settings import Settings

log = logging.getLogger(__name__)


class DiscordCourier:
    def __init__(self, settings: Settings, rest: Rest | None = None) -> None:
        self._rest = rest or Rest(settings)
        # Discord may stop a bot from opening DMs if it opens many.
        self._dms: dict[str, Destination] = {}

    def render(self, card: Card) -> list[Message]:
        return render(card)

    def open_dm(self, account: str) -> Destination:
        if account not in self._dms:
            self._dms[account] = self._rest.run(lambda client: messages.open_dm(client, account))
        return self._dms[account]

    def post(self, place: Destination, message: Message, key: str, *, maybe_sent: bool) -> str:
        return self._rest.run(lambda client: messages.post(client, place, message, key, maybe_sent))

    def edit(self, place: Destination, message_id: str, message: Message) -> None:
        self._rest.run(lambda client: messages.edit(client, place, message_id, message))

    def audience(self, place: Destination, inside: Set[str] = frozenset()) -> Audience | None:
        if not (place.thread or place.channel).isdecimal():
            return None
        try:
            return self._rest.run(lambda client: fetch_audience(client, place, self._followed()))
        except DeliveryError as error:
            if not error.permanent:
                raise
            log.warning("Cannot tell who sees channel %s. %s", place.channel, error)
            return None

    def _followed(self) -> discord.Guild | None:
        """A courier hears no events."""
        return None

    def close(self) -> None:
        """Happens by itself when the process exits."""
        self._rest.close()
