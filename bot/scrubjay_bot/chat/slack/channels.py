"""Who can see a channel, and what it is called."""

import time
from collections import Counter
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass

from scrubjay_bot.chat.gateway import LARGE, Link
from scrubjay_bot.chat.slack.api import Json, WebApi
from scrubjay_bot.chat.slack.people import REMEMBER_SECONDS, People
from scrubjay_bot.delivery.courier import Audience, DeliveryError
from scrubjay_bot.importers.chat_markup import SLACK_ITSELF

MOST_LOOKUPS = 20


@dataclass(frozen=True)
class _Listed:
    members: frozenset[str]
    state: tuple[int | None, int, int]
    """Slack's count of them, and ours of changes to this channel and to any."""
    read_at: float


class Channels:
    def __init__(self, api: WebApi, people: People, link: Link) -> None:
        self._api = api
        self._people = people
        self._link = link
        self._listed: dict[str, _Listed] = {}
        self._changes: Counter[str | None] = Counter()
        self._names: dict[str, tuple[str | None, float]] = {}

    def changed(self, channel: str | None) -> None:
        """Someone came or went. With None, that may have been missed anywhere."""
        self._changes[channel] += 1

    def public_name(self, channel: str) -> str | None:
        """A private channel's name may itself be private."""
        name, until = self._names.get(channel, (None, 0))
        if until < time.monotonic():
            name = None
            with suppress(DeliveryError):
                info = self._api.call("conversations.info", patience=0, channel=channel)["channel"]
                name = info.get("name") if _is_public(info) else None
                self._names[channel] = name, time.monotonic() + REMEMBER_SECONDS
        return name

    def audience(self, channel: str, inside: Set[str]) -> Audience | None:
        reply = self._api.call("conversations.info", channel=channel, include_num_members=True)
        info = reply["channel"]
        if _is_public(info) and info.get("is_org_shared"):
            return None  # People in the organisation's other workspaces can look in unlisted.
        members = self._members(channel, info) - SLACK_ITSELF - {self._api.identity.user}
        others = members - inside
        many = len(members) > LARGE or len(others) > MOST_LOOKUPS
        profiles = {a: self._people.remembered(a, even_gone=many) for a in others}
        for account in [a for a, profile in profiles.items() if not profile][:MOST_LOOKUPS]:
            profiles[account] = self._people.look_up(account)
        # Another company's bot stays in: what it reads, that company reads.
        blind = {
            account
            for account, p in profiles.items()
            if p and (p.account.status == "gone" or (p.bot and not p.foreign))
        }
        # With an outsider there, it makes no difference who the rest are.
        if not any(p and p.foreign and a not in blind for a, p in profiles.items()):
            if None in profiles.values():
                raise DeliveryError("Not all of the channel's members have been looked up yet")
            if info.get("is_ext_shared"):
                return None
        return Audience(members - blind, _is_public(info))

    def _members(self, channel: str, info: Json) -> frozenset[str]:
        state = (info.get("num_members"), self._changes[channel], self._changes[None])
        last, now = self._listed.get(channel), time.monotonic()
        if (
            last
            and last.state == state
            and self._link.up.is_set()
            and now - last.read_at < REMEMBER_SECONDS
        ):
            return last.members
        members = frozenset(
            self._api.items("conversations.members", "members", channel=channel, limit=999)
        )
        if len(members) > LARGE:
            self._listed[channel] = _Listed(members, state, now)
        return members


def _is_public(info: Json) -> bool:
    return not (info.get("is_private") or info.get("is_im") or info.get("is_mpim"))
