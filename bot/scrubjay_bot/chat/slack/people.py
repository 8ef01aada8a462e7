"""Who is in the workspace."""

import time
from dataclasses import dataclass
from typing import Literal

from scrubjay_bot.chat.gateway import Account
from scrubjay_bot.chat.slack.api import LONG_WAIT_SECONDS, Json, Refusal, WebApi
from scrubjay_bot.importers.chat_markup import SLACK_ITSELF

# Longer than the time between two readings of the directory.
REMEMBER_SECONDS = 1200


@dataclass(frozen=True)
class Profile:
    account: Account
    bot: bool
    foreign: bool
    read_at: float


class People:
    def __init__(self, api: WebApi) -> None:
        self._api = api
        self._profiles: dict[str, Profile] = {}

    def account(self, account: str) -> Account:
        """A bot's id, or one that Slack does not know, has no human behind it: it is gone."""
        try:
            profile = self.look_up(account)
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

    def is_human(self, account: str) -> bool:
        self.recall(account)
        return account in self._profiles and not self._profiles[account].bot

    def is_inside(self, account: str) -> bool:
        return self.is_human(account) and not self._profiles[account].foreign

    def remembered(self, account: str, *, even_gone: bool) -> Profile | None:
        """An old "gone" would leave out someone who has been let back in."""
        profile = self._profiles.get(account)
        if profile is None or profile.bot:
            return profile
        fresh = time.monotonic() - profile.read_at < REMEMBER_SECONDS
        return profile if fresh and (even_gone or profile.account.status != "gone") else None

    def look_up(self, account: str) -> Profile:
        return self._remember(self._api.call("users.info", user=account)["user"])

    def _remember(self, user: Json) -> Profile:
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
        bot = bool(user.get("is_bot")) or account.id in SLACK_ITSELF
        profile = self._profiles[account.id] = Profile(account, bot, foreign, time.monotonic())
        return profile


def _status(user: Json, foreign: bool) -> Literal["member", "guest", "outsider", "gone"]:
    if user.get("deleted"):
        return "gone"
    if foreign or user.get("is_stranger"):
        return "outsider"
    if user.get("is_restricted") or user.get("is_ultra_restricted"):
        return "guest"
    return "member"
