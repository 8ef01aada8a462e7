"""Messages for the terminal. They pass through a file, since workers are other processes."""

import json
from collections.abc import Set
from pathlib import Path
from typing import Any

from filelock import FileLock

from scrubjay_bot.cards.card import Button, Card, Controls
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.delivery.courier import Audience, Destination, Message

PUBLIC = "#general"


class TerminalCourier:
    def __init__(self, home: Path) -> None:
        self.transcript = home / "terminal.jsonl"

    def render(self, card: Card) -> list[Message]:
        buttons = [
            {"label": item.label, "action": item.action}
            for block in card.blocks
            if isinstance(block, Controls)
            for item in block.items
            if isinstance(item, Button)
        ]
        return [{"text": as_text(card, "**"), "buttons": buttons}]

    def open_dm(self, account: str) -> Destination:
        return Destination(account)

    def post(self, place: Destination, message: Message, key: str, *, maybe_sent: bool) -> str:
        self.edit(place, key, message)
        return key

    def edit(self, place: Destination, message_id: str, message: Message) -> None:
        line = json.dumps({"id": message_id, "channel": place.channel, **message})
        with FileLock(f"{self.transcript}.lock"), self.transcript.open("a") as stream:
            stream.write(line + "\n")

    def audience(self, place: Destination, inside: Set[str] = frozenset()) -> Audience | None:
        return Audience(frozenset(), public=True) if place.channel == PUBLIC else None

    def messages(self) -> dict[str, dict[str, Any]]:
        """Each message as it now reads, by id, oldest first."""
        lines = self.transcript.read_text().split("\n")[:-1] if self.transcript.exists() else []
        return {message["id"]: message for message in map(json.loads, lines)}
