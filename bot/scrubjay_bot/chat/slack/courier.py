"""Delivery to Slack over the Web API alone."""

import logging
from collections.abc import Set
from itertools import islice

from scrubjay_bot.cards.card import Card
from scrubjay_bot.chat.gateway import Link
from scrubjay_bot.chat.slack.api import Json, Refusal, WebApi
from scrubjay_bot.chat.slack.channels import Channels
from scrubjay_bot.chat.slack.people import People
from scrubjay_bot.chat.slack.render import render
from scrubjay_bot.delivery.courier import Audience, DeliveryError, Destination, Message
from scrubjay_bot.settings import Settings

log = logging.getLogger(__name__)

# Keeps Slack from finding mentions and links in the notification text.
UNPARSED: Json = {"parse": "none", "link_names": False}
INERT: Json = {**UNPARSED, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}

MOST_MESSAGES_SEARCHED = 1000
_UNLISTED = ("fetch_members_failed", "missing_scope")


class SlackCourier:
    def __init__(self, settings: Settings) -> None:
        self._api = WebApi(settings)
        self._people = People(self._api)
        self.link = Link()
        self._channels = Channels(self._api, self._people, self.link)
        self._dms: dict[str, Destination] = {}

    def render(self, card: Card) -> list[Message]:
        return render(card)

    def open_dm(self, account: str) -> Destination:
        if account not in self._dms:
            opened = self._api.call("conversations.open", users=account)
            self._dms[account] = Destination(opened["channel"]["id"])
        return self._dms[account]

    def post(self, place: Destination, message: Message, key: str, *, maybe_sent: bool) -> str:
        if maybe_sent and (earlier := self._find(place, key)):
            return earlier
        reply = self._api.call(
            "chat.postMessage",
            channel=place.channel,
            thread_ts=place.thread,
            metadata=_metadata(key),
            **message,
            **INERT,
        )
        return str(reply["ts"])

    def edit(self, place: Destination, message_id: str, message: Message) -> None:
        self._api.call("chat.update", channel=place.channel, ts=message_id, **message, **UNPARSED)

    def audience(self, place: Destination, inside: Set[str] = frozenset()) -> Audience | None:
        try:
            return self._channels.audience(place.channel, inside)
        except (Refusal, KeyError, TypeError) as error:
            if isinstance(error, Refusal) and not error.permanent and error.code not in _UNLISTED:
                raise
            log.info("Cannot tell who sees %s: %s", place.channel, error)
            return None

    def _find(self, place: Destination, key: str) -> str | None:
        """Slack takes no idempotency key, so an earlier attempt is recognised by its metadata."""
        us = self._api.identity.user
        messages = self._api.items(
            "conversations.replies" if place.thread else "conversations.history",
            "messages",
            channel=place.channel,
            ts=place.thread,
            include_all_metadata=True,
        )
        try:
            # A channel is read from its newest message, but a thread from its oldest.
            for message in islice(messages, None if place.thread else MOST_MESSAGES_SEARCHED):
                payload = (message.get("metadata") or {}).get("event_payload") or {}
                if message.get("user") == us and payload.get("key") == key:
                    return str(message["ts"])
        except DeliveryError as error:
            if not error.permanent:
                raise
        return None


def _metadata(key: str) -> Json:
    """Other apps in the workspace can read metadata, so it holds the key and nothing else."""
    return {"event_type": "scrubjay_delivery", "event_payload": {"key": key}}
