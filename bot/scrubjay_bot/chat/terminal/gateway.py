"""The terminal chat: one keyboard, speaking as any person of the sample team."""

import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from prompt_toolkit import PromptSession
from prompt_toolkit.patch_stdout import patch_stdout

from scrubjay_bot.cards.card import Card
from scrubjay_bot.chat.gateway import Account, Channel, ChannelMessage, Event, Inbox, Link
from scrubjay_bot.chat.terminal.courier import PUBLIC, TerminalCourier
from scrubjay_bot.delivery.courier import DeliveryError, Destination, Message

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

    def account(self, account: str) -> Account:
        return self._accounts[account]

    def directory(self) -> Iterable[Account]:
        return self._accounts.values()

    def reply_place(self, event: Event) -> Destination:
        return event.place

    def whisper(self, event: Event, message: Message, key: str, *, maybe_sent: bool) -> None:
        self.post(Destination(event.account), message, key, maybe_sent=maybe_sent)

    def show_home(self, account: str, card: Card) -> None:
        """The terminal has no such page."""

    def role_holders(self, role: str) -> frozenset[str] | None:
        return None

    def check_capture(self) -> None:
        raise DeliveryError("The sample team's channel has no history", permanent=True)

    def channel(self, channel: str) -> Channel:
        return Channel(channel, public=True)

    def history(
        self, channel: str, since: datetime | None, cursor: str | None
    ) -> Iterator[tuple[str, list[ChannelMessage]]]:
        return iter(())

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
                self._await_reply(before)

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

        def send(kind: Literal["mention", "dm", "click"], text: str, action: str = "") -> bool:
            key = uuid.uuid4().hex
            place = Destination(PUBLIC, key) if kind == "mention" else Destination(self._me)
            inbox.accept(Event(key, kind, self._me, place, text, action))
            return True

        word, _, rest = line.partition(" ")
        if not line.startswith("/"):
            return send("dm", line)
        if word == "/public":
            return send("mention", rest)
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

    def _await_reply(self, before: object) -> None:
        deadline = time.monotonic() + 20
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
