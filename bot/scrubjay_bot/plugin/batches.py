"""Turns, packed into requests that the server accepts."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ..client import redact, secrets_in_environment
from .transcripts import MAX_TEXT, TranscriptTurn

# Few enough for the server to store within a hook's time.
MAX_TURNS = 20
# Under the server's 256 KiB, and over the longest turn with every character escaped.
MAX_BYTES = 250_000


def batches(
    turns: Iterable[TranscriptTurn], scope: str | None, *, unattended: bool, past: bool
) -> Iterator[dict[str, Any]]:
    known = secrets_in_environment()
    body: dict[str, Any] = {}
    size = 0
    for turn in turns:
        text = turn.text
        if any(secret in text for secret in known):
            text = redact(text, known)[:MAX_TEXT]
        entry = {"role": turn.role, "text": text, "at": turn.at, "line": turn.line or None}
        weight = len(json.dumps(entry)) + 2
        if body and (
            body["conversation"] != turn.conversation
            or len(body["turns"]) == MAX_TURNS
            or size + weight > MAX_BYTES
        ):
            yield body
            body = {}
        if not body:
            body = {"conversation": turn.conversation, "project": turn.project, "turns": []}
            body |= {"unattended": unattended, "past": past} | ({"scope": scope} if scope else {})
            size = 0
        body["turns"].append(entry)
        size += weight
    if body:
        yield body
