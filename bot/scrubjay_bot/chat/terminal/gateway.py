"""The terminal chat: one keyboard, speaking as any person of the sample team."""

import re
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, Final, Literal

from prompt_toolkit import PromptSession
from prompt_toolkit.patch_stdout import patch_stdout

from scrubjay_bot.cards.card import Card
from scrubjay_bot.chat.gateway import Account, Channel, ChannelMessage, Event, Inbox, Link, Mention
from scrubjay_bot.chat.terminal.courier import PUBLIC, TerminalCourier
from scrubjay_bot.delivery.courier import Destination, Message
from scrubjay_bot.importers import chat_messages
from scrubjay_bot.translations import say

_BOT = "@scrubjay"
Demonstration = Callable[[str], str]
"""Has an agent do something, given the rest of the line, and says what it did."""


class TerminalGateway(TerminalCourier):
    def __init__(
        self,
        home: Path,
        accounts: Iterable[Account],
        guide: str,
        demonstrations: Mapping[str, Demonstration],
    ) -> None:
        super().__init__(home)
        self.link = Link()
        self._accounts = {account.id: account for account in accounts}
        self._guide = guide
        self._demonstrations = demonstrations
        self._me = next(iter(self._accounts))
        self._screen = threading.RLock()
        # Cards that still have buttons are shown again; the rest of the past is not.
        self._shown = {key: m for key, m in self.messages().items() if not m["buttons"]}
        self._hinted: set[str] = set()
        self._buttons: list[tuple[str, str]] = []
        self._said: list[ChannelMessage] = []
        self._thread: str | None = None

    def account(self, account: str) -> Account:
        return self._accounts[account]

    def directory(self) -> Iterable[Account]:
        return self._accounts.values()

    def reply_place(self, event: Event) -> Destination:
        return event.place

    def whisper(self, event: Event, message: Message, key: str, *, maybe_sent: bool) -> None:
        self.post(Destination(event.account), message, key, maybe_sent=maybe_sent)

    def show_working(self, event: Event, working: bool) -> bool:
        if working and sys.stdin.isatty():
            print("  " + say("Scrubjay is looking…"), flush=True)
        return False

    def above(self, event: Event) -> list[ChannelMessage]:
        thread = event.place.thread if event.in_thread else None
        said = list(takewhile(lambda one: one.message.id != event.id, self._said))
        return [one for one in said if thread in (one.message.thread_id, one.message.id)]

    def show_home(self, account: str, card: Card) -> None:
        """The terminal has no such page."""

    def role_holders(self, role: str) -> frozenset[str] | None:
        return None

    def check_capture(self) -> None:
        """It hears all that is typed."""

    def channel(self, channel: str) -> Channel:
        return Channel(channel.lstrip("#"), public=True)

    def history(
        self, channel: str, since: datetime | None, cursor: str | None
    ) -> Iterator[tuple[str, list[ChannelMessage]]]:
        return iter([("", list(self._said))] if cursor is None else [])

    def download_headers(self, url: str) -> dict[str, str] | None:
        return None

    def listen(self, inbox: Inbox) -> None:
        inbox.connected()
        self.link.up.set()
        print(self._guide, flush=True)
        threading.Thread(target=self._watch, daemon=True).start()
        for line in self._lines():
            if line == "/quit":
                return
            before = self.messages()
            if line and self._obey(line, inbox):
                self._await_reply(before, 6 if line.startswith(("/say", "/reply")) else 20)

    def _lines(self) -> Iterator[str]:
        if sys.stdin.isatty():
            session: PromptSession[str] = PromptSession()
            with patch_stdout(), suppress(EOFError):
                while True:
                    yield session.prompt(f"{self._me}> ").strip()
            return
        heard = False
        for line in sys.stdin:
            heard = True
            print(f"{self._me}> {line.strip()}", flush=True)
            yield line.strip()
        if not heard:
            print("There is no keyboard here, so only the HTTP API is served.", flush=True)
            threading.Event().wait()

    def _obey(self, line: str, inbox: Inbox) -> bool:
        """True when a reply is to come."""

        def send(kind: Literal["dm", "click"], text: str, action: str = "") -> bool:
            place, named = Destination(self._me), self._named(text)
            inbox.accept(Event(uuid.uuid4().hex, kind, self._me, place, text, action, named=named))
            return True

        word, _, rest = line.partition(" ")
        if not line.startswith("/"):
            return send("dm", line)
        if word in ("/public", "/say", "/reply"):
            text = f"{_BOT} {rest}" if word == "/public" else rest
            return self._write(text, self._thread if word == "/reply" else None, inbox)
        if word[1:] in self._demonstrations:
            print(self._demonstrations[word[1:]](rest.strip()), flush=True)
            return word != "/status"
        if word[1:].isdecimal():
            owner, action = dict(enumerate(self._buttons, 1)).get(int(word[1:]), ("", ""))
            if owner == self._me:
                return send("click", rest, action)
            print(f"{self._me} has no button {word}.", flush=True)
        elif word == "/as" and rest.strip().lower() in self._accounts:
            self._me = rest.strip().lower()
            self._refresh()
        elif word == "/as":
            print(f"You can be {', '.join(self._accounts)}.", flush=True)
        else:
            print(self._guide, flush=True)
        return False

    def _write(self, text: str, thread: str | None, inbox: Inbox) -> bool:
        """In the channel. True when a reply may come."""
        key, called = uuid.uuid4().hex, _BOT in text.lower()
        text = re.sub(_BOT, "", text, flags=re.IGNORECASE).strip(" ,:")
        self._thread = thread or key
        said = self._note(key, thread, self._me, text, is_source=not called)
        if said.is_source and inbox.captures.holds(PUBLIC):
            inbox.captures.heard(PUBLIC, said, public=True)
        place, named = Destination(PUBLIC, self._thread), self._named(text)
        to_others = any(mention.shown.startswith("@") for mention in named)
        if heard := called or (not to_others and inbox.attends(place, text)):
            kind: Final = "mention" if called else "overheard"
            inbox.accept(
                Event(key, kind, self._me, place, text, named=named, in_thread=bool(thread))
            )
        return heard

    def _note(
        self, key: str, thread: str | None, author: str | None, text: str, *, is_source: bool
    ) -> ChannelMessage:
        at = datetime.now(UTC)
        message = chat_messages.Message(
            "terminal", PUBLIC, "", key, thread, author, at, text, None, author
        )
        self._said.append(ChannelMessage(message, is_source, "person" if author else "us"))
        return self._said[-1]

    def post(self, place: Destination, message: Message, key: str, *, maybe_sent: bool) -> str:
        if place.channel == PUBLIC:
            self._note(key, place.thread, None, "", is_source=False)
        return super().post(place, message, key, maybe_sent=maybe_sent)

    def _named(self, text: str) -> tuple[Mention, ...]:
        known = {PUBLIC: PUBLIC} | {f"@{account}": account for account in self._accounts}
        return tuple(Mention(shown, id_) for shown, id_ in known.items() if shown in text)

    def _await_reply(self, before: object, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self.messages() == before and time.monotonic() < deadline:
            time.sleep(0.1)
        # A public answer may be followed by a private one.
        time.sleep(0.1 if sys.stdin.isatty() else 1.5)
        self._refresh()

    def _watch(self) -> None:
        while True:
            self._refresh()
            time.sleep(0.2)

    def _refresh(self) -> None:
        with self._screen:
            for key, message in self.messages().items():
                if message == self._shown.get(key):
                    continue
                if message["channel"] in (self._me, PUBLIC):
                    self._show(message, edited=key in self._shown)
                    self._shown[key] = message
                elif key not in self._hinted and message["buttons"]:
                    self._hinted.add(key)
                    who = message["channel"]
                    print(f"  ({who} has been sent a card. To see it: /as {who})\n", flush=True)

    def _show(self, message: Mapping[str, Any], *, edited: bool) -> None:
        where = f"in {PUBLIC}" if message["channel"] == PUBLIC else f"to {self._me}"
        lines = [f"  {line}" for line in message["text"].split("\n")]
        labels = []
        for button in message["buttons"]:
            if (entry := (self._me, button["action"])) not in self._buttons:
                self._buttons.append(entry)
            labels.append(f"[/{self._buttons.index(entry) + 1} {button['label']}]")
        lines += ["  " + " ".join(labels[at : at + 3]) for at in range(0, len(labels), 3)]
        header = f"Scrubjay {where}{' (card updated)' if edited else ''}:"
        print("\n".join([header, *lines, ""]), flush=True)
