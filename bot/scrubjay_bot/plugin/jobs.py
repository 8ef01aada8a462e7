"""Which job an unattended run does, and how far its latest task has got."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import places
from .call import Call

# A script often writes tonight's date into the same prompt.
_WHEN = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?)?")


def note_start(call: Call) -> None:
    """It imports nothing more, so that it is done in time on a busy computer."""
    prompt, offset = call.text("prompt"), 0
    if call.prompted_itself or prompt.startswith("<task-notification"):
        call.main_run.add("woke")
        return
    with suppress(OSError):
        offset = Path(call.text("transcript_path")).stat().st_size
    words = places.digest(_WHEN.sub("", prompt))
    call.main_run.add("began", at=time.time(), process=call.process, offset=offset, words=words)


def note_stop(call: Call) -> None:
    if call.unattended:
        call.main_run.add("stopped")


def task(call: Call) -> list[dict[str, Any]]:
    """The journal from the latest prompt on. Empty if there is none, or its end was reported."""
    entries = call.main_run.entries("began", "woke", "stopped", "permission", "ended")
    starts = [at for at, entry in enumerate(entries) if entry["kind"] == "began"]
    found = entries[starts[-1] :] if starts else []
    return [] if any(entry["kind"] == "ended" for entry in found) else found


def requests(call: Call) -> list[dict[str, Any]]:
    """The latest word on each call that the task has put to the chain."""
    return list({e["id"]: e for e in task(call) if e["kind"] == "permission"}.values())


def has_open_card(call: Call) -> bool:
    return any(entry["status"] in ("waiting", "unanswered") for entry in requests(call))


def where(call: Call) -> str:
    import socket

    from .transcripts import project_name

    return f"{project_name(str(call.project_folder))} on {socket.gethostname()}"


def title(call: Call) -> str:
    given = os.environ.get("SCRUBJAY_JOB")
    return f"Claude Code{f' ({given[:100]})' if given else ''} in {where(call)}"


def name(call: Call) -> str:
    """By the conversation's first prompt, so that a resumed run is the job that it was."""
    first = (call.main_run.entries("began") or [{"words": ""}])[0]
    same = os.environ.get("SCRUBJAY_JOB") or f"{where(call)} {first['words']}"
    return f"claude-code:{places.digest(same)}"


def may_share(call: Call) -> bool:
    try:
        return places.wishes(call.cwd, call.project_folder).record
    except ValueError as error:
        call.warn(str(error))
        return False


def way_back(call: Call) -> str:
    return f"To pick it up there: claude --resume {call.conversation}"
