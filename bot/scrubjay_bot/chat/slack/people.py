"""Who is in the workspace, and who can see a channel."""

import time
from dataclasses import dataclass
from typing import Literal

from scrubjay_bot.chat.gateway import Account
from scrubjay_bot.chat.slack.api import LONG_WAIT_SECONDS, Json, Refusal, WebApi
from scrubjay_bot.delivery.courier import Audience

SLACKBOT = "USLACKBOT"
REMEMBER_SECONDS = 600
# For more unknown members than this, listing the workspace takes fewer calls.
MOST_LOOKUPS = 20


@dataclass(frozen=True)
class _Profile:
    account: Account
    bot: bool
    foreign: bool
    read_at: float


class People:
    def __init__(self, api: WebApi) -> None:
        self._api = api
        self._profiles: dict[str, _Profile] = {}

    def account(self, account: str) -> Account:
        """A bot's id, or one that Slack does not know, has no human behind it: it is gone."""
        try:
            profile = self._look_up(account)
        except Refusal as refusal:
            if refusal.code == "user_not_found":
                return Account(account, account, "gone")
            if refusal.code == "user_not_visible":
                return Account(account, account, "outsider")
            raise
        return Account(account, profile.account.name, "gone") if profile.bot else profile.account

    def directory(self) -> list[Account]:
        users = self._api.items("users.list", "members", patience=LONG_WAIT_SECONDS)
        return [account for user in users if (account := self.human(user))]

    def human(self, user: Json) -> Account | None:
        """The account in one of Slack's user objects; None for a bot."""
        profile = self._remember(user)
        return None if profile.bot else profile.account

    def recall(self, account: str) -> Account:
        """Slack is asked only about someone not met before."""
        profile = self._profiles.get(account)
        return profile.account if profile else self.account(account)

    def known_name(self, account: str) -> str | None:
        """From memory alone, because it is asked while an event waits to be acknowledged."""
        profile = self._profiles.get(account)
        return (profile.account.display_name or profile.account.name) if profile else None

    def name_of(self, account: str) -> str:
        return self.known_name(account) or account

    def audience(self, channel: str) -> Audience | None:
        info = self._api.call("conversations.info", channel=channel)["channel"]
        public = not (info.get("is_private") or info.get("is_im") or info.get("is_mpim"))
        if public and info.get("is_org_shared"):
            return None  # People in the organisation's other workspaces can look in unlisted.
        members = set(self._api.items("conversations.members", "members", channel=channel))
        profiles = self._profiles_of(members - {self._api.identity.user, SLACKBOT})
        # Another company's bot stays in: what it reads, that company reads.
        readers = [p for p in profiles if p.account.status != "gone" and (p.foreign or not p.bot)]
        if info.get("is_ext_shared") and not any(reader.foreign for reader in readers):
            return None
        return Audience(frozenset(reader.account.id for reader in readers), public)

    def _profiles_of(self, accounts: set[str]) -> list[_Profile]:
        began = time.monotonic()

        def known(account: str) -> bool:
            profile = self._profiles.get(account)
            if profile is None:
                return False
            # An old "gone" would leave out someone who has been let back in.
            lifetime = 0 if profile.account.status == "gone" else REMEMBER_SECONDS
            return profile.read_at >= began - lifetime

        if sum(not known(account) for account in accounts) > MOST_LOOKUPS:
            for user in self._api.items("users.list", "members"):
                self._remember(user)
        return [self._profiles[a] if known(a) else self._look_up(a) for a in accounts]

    def _look_up(self, account: str) -> _Profile:
        return self._remember(self._api.call("users.info", user=account)["user"])

    def _remember(self, user: Json) -> _Profile:
        # `is_stranger` is false for outsiders who share a channel with us, so teams are compared.
        teams = {user.get("team_id"), *(user.get("enterprise_user") or {}).get("teams", ())}
        foreign = self._api.identity.team not in teams
        details = user.get("profile") or {}
        account = Account(
            id=user["id"],
            name=user.get("name") or user["id"],
            status=_status(user, foreign),
            display_name=details.get("real_name") or details.get("display_name") or None,
            # Another workspace's word for an address is no reason to believe it.
            email=None if foreign else details.get("email") or None,
            time_zone=user.get("tz"),
        )
        bot = bool(user.get("is_bot")) or account.id == SLACKBOT
        profile = self._profiles[account.id] = _Profile(account, bot, foreign, time.monotonic())
        return profile


def _status(user: Json, foreign: bool) -> Literal["member", "guest", "outsider", "gone"]:
    if user.get("deleted"):
        return "gone"
    if foreign or user.get("is_stranger"):
        return "outsider"
    if user.get("is_restricted") or user.get("is_ultra_restricted"):
        return "guest"
    return "member"
