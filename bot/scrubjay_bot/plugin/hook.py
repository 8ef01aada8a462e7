"""Runs one hook so that it can neither break nor stall Claude Code."""

from __future__ import annotations

import io
import json
import os
import re
import sys
import threading
import time
from typing import NoReturn

from . import events
from .call import Call

# The rest of the two seconds is for starting the interpreter on a busy computer.
SECONDS = 1.4
# Claude Code allows 1.5 seconds when it exits.
SECONDS_AT_EXIT = 1.0
# Claude Code replaces a longer string with a preview.
MAX_OUTPUT = 10_000


def run(started: float) -> NoReturn:
    """The work is on a thread that can be abandoned.

    A socket's time-out would not do: it covers neither a name look-up nor a reply that dribbles.
    """
    # Nobody sees the error stream of a hook that succeeds, so what is said there is passed on.
    sys.stderr = said = io.StringIO()
    calls: list[Call] = []
    worker = threading.Thread(target=_work, args=[calls], daemon=True)
    worker.start()
    worker.join(started + SECONDS_AT_EXIT - time.monotonic())
    if not (calls and calls[0].event == "SessionEnd"):
        worker.join(started + SECONDS - time.monotonic())
    if calls:
        worker.join(calls[0].patient_until - time.monotonic())
    if worker.is_alive():
        _fail(calls, "no answer in time")

    output: dict[str, object] = {}
    own = dict(calls[0].decision) if calls else {}
    if calls and calls[0].context:
        opening, closing = "<scrubjay-memory>\n", "\n</scrubjay-memory>"
        text = re.sub(r"(?i)<(?=\s*/\s*scrubjay-memory)", "&lt;", "\n\n".join(calls[0].context))
        own["additionalContext"] = (
            opening + fit(text, MAX_OUTPUT - len(opening + closing)) + closing
        )
    if own:
        output["hookSpecificOutput"] = {"hookEventName": calls[0].event, **own}
    if warnings := "\n".join(dict.fromkeys(said.getvalue().splitlines())):
        output["systemMessage"] = fit(warnings, MAX_OUTPUT)
    try:
        if output:
            print(json.dumps(output), flush=True)  # ASCII, whatever the console's code page.
    finally:
        os._exit(0)


def _work(calls: list[Call]) -> None:
    try:
        calls.append(Call(json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))))
        events.handle(calls[0])
    except Exception as error:  # Whatever it is, it is reported and the host goes on.
        _fail(calls, str(error) or type(error).__name__)


def _fail(calls: list[Call], cause: str) -> None:
    if calls:
        calls[0].fail(cause)
    else:
        print(f"scrubjay: the hook's input is not Claude Code's: {cause}", file=sys.stderr)


def fit(text: str, most: int) -> str:
    """Whole lines only, since half a note can say the opposite of the whole."""

    def size(part: str) -> int:
        return len(part.encode("utf-16-le", "replace")) // 2  # As JavaScript counts.

    if size(text) <= most:
        return text
    lines, kept, room = text.split("\n"), [], most - 60
    for line in lines:
        if size(line) < room:
            kept.append(line)
            room -= size(line) + 1
    return "\n".join([*kept, f"(Lines left out for lack of room: {len(lines) - len(kept)}.)"])
