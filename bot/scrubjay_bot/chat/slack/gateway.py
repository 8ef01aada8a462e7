"""Slack as the dispatcher sees it."""

from collections.abc import Iterator
from datetime import datetime
from urllib.parse import urljoin

from scrubjay_bot.cards.card import Card
from scrubjay_bot.chat.gateway import Account, Channel, ChannelMessage, Event, Inbox
from scrubjay_bot.chat.slack import connection, tokens
from scrubjay_bot.chat.slack.api import Refusal, usable_token
from scrubjay_bot.chat.slack.catch_up import CatchUp
from scrubjay_bot.chat.slack.courier import SlackCourier
from scrubjay_bot.chat.slack.events import Translator, message_ts
from scrubjay_bot.chat.slack.history import History
from scrubjay_bot.chat.slack.listeners import build_app
from scrubjay_bot.chat.slack.render import home_view
from scrubjay_bot.chat.slack.whisper import show_in_place
from scrubjay_bot.delivery.courier import Destination, Message
from scrubjay_bot.settings import Settings
from scrubjay_bot.translations import say

_WITHDRAWN = ("unknown_method", "method_deprecated", "deprecated_endpoint")


class SlackGateway(SlackCourier):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._settings = settings
        self._has_status = True
        self._translator = Translator(self._api, self._people, self._channels)
        self._history = History(self._api, self._people, self._translator)

    def account(self, account: str) -> Account:
        return self._people.account(account)

    def directory(self) -> list[Account]:
        return self._people.directory()

    def reply_place(self, event: Event) -> Destination:
        # The first reply starts the thread.
        return event.place

    def whisper(self, event: Event, message: Message, key: str, *, maybe_sent: bool) -> None:
        """An ephemeral message cannot be looked for, so after a doubtful attempt it may repeat."""
        if event.kind == "dm":
            self.post(event.place, message, key, maybe_sent=maybe_sent)
        elif not show_in_place(self._api, event, message):
            self.post(self.open_dm(event.account), message, key, maybe_sent=maybe_sent)

    def show_working(self, event: Event, working: bool) -> bool:
        """A status belongs to a thread, and would start one in a DM. There a reaction serves, as
        it does everywhere once Slack withdraws the status, which it has deprecated."""
        channel, thread = event.place.channel, event.place.thread
        if thread and self._has_status:
            status = {"thread_ts": thread, "status": say("is looking…") if working else ""}
            try:
                self._api.call(
                    "assistant.threads.setStatus", patience=0, channel_id=channel, **status
                )
                return False
            except Refusal as refusal:
                if refusal.code not in _WITHDRAWN:
                    raise
                self._has_status = False
        if "reactions:write" in (self._api.identity.scopes or ()):
            method = "reactions.add" if working else "reactions.remove"
            self._api.call(method, channel=channel, timestamp=message_ts(event), name="eyes")
        return True

    def above(self, event: Event) -> list[ChannelMessage]:
        thread = event.place.thread if event.in_thread else None
        return self._history.above(event.place.channel, thread, message_ts(event))

    def show_home(self, account: str, card: Card) -> None:
        self._api.call("views.publish", user_id=account, view=home_view(card))

    def role_holders(self, role: str) -> frozenset[str] | None:
        return None

    def channel(self, channel: str) -> Channel:
        return self._history.channel(channel)

    def check_capture(self) -> None:
        """The scopes are checked at the start."""

    def history(
        self, channel: str, since: datetime | None, cursor: str | None
    ) -> Iterator[tuple[str, list[ChannelMessage]]]:
        return self._history.pages(channel, since, cursor)

    def download_headers(self, url: str) -> dict[str, str] | None:
        # The token must go to nobody else.
        if not url.startswith(
            ("https://files.slack.com/", urljoin(self._settings.slack_api_url, "/"))
        ):
            return None
        return {"Authorization": f"Bearer {usable_token(self._settings.slack_bot_token)}"}

    def listen(self, inbox: Inbox) -> None:
        app_token = tokens.checked_app_token(self._settings)
        connection.keep_trying(lambda: tokens.check_bot_token(self._api))
        if advice := tokens.advice(self._api):
            inbox.advise("scopes", advice)
        catch_up = CatchUp(self._api, self._translator, inbox, self.link)
        app = build_app(
            *(self._api, self._people, self._channels, self._history, self._translator),
            *(catch_up, inbox),
        )

        def after_gap() -> None:
            self._channels.changed(None)
            catch_up.request()

        catch_up.start()
        try:
            connection.stay_connected(self._api, app, app_token, self.link, after_gap)
        finally:
            catch_up.stop()
