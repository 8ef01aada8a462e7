"""What a person and their agent said, out of a Claude Code transcript.

The format is internal and changes between releases, so whatever is not recognised is skipped.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from typing import Any, Literal, NamedTuple

from ..client import redact

MAX_TEXT = 20_000

_FLAGS = ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")
# Claude Code's own messages, which it files as the user's.
_NOT_TYPED = re.compile(
    r"<(?:(?:local-)?command-[a-z]+|bash-[a-z]+|task-notification|teammate-message|tick"
    r"|user-memory-input|[a-z-]+-hook)[ >]"
    r"|\[Request interrupted by user|Caveat: The messages below were generated"
    r"|This session is being continued from a previous conversation|Stop hook feedback:"
)
# Added to what was typed. One that is never closed takes the rest, which keeps the time linear.
_INJECTED = re.compile(
    r"(?:^|(?<=>))[ \t]*<(system-reminder|ide_[a-z_]+|scrubjay-memory)>.*?(?:</\1>|\Z)",
    re.DOTALL | re.MULTILINE,
)
# Postgres stores neither NUL nor half a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class TranscriptTurn(NamedTuple):
    conversation: str
    project: str
    role: Literal["person", "agent"]
    text: str
    at: str | None
    line: int
    scripted: bool = False


def project_name(folder: str) -> str:
    """A folder's last part, on whichever system it was written. A worktree is its project."""
    folder = re.split(r"[\\/]\.claude[\\/]worktrees[\\/]", folder)[0]
    return re.split(r"[\\/]", folder.rstrip("\\/"))[-1][:100] or "unknown"


def is_scripted(record: dict[str, Any]) -> bool:
    """A program started the run, so its prompts are not a person's words."""
    return str(record.get("entrypoint")).startswith("sdk-")


def clean(text: str) -> str:
    """The one form in which text is sent, since the server knows a turn by its text."""
    # The first cut bounds the work. The second follows redaction, which misses half a secret.
    text = _UNSTORABLE.sub("", text).strip()[: 5 * MAX_TEXT]
    return redact(text)[:MAX_TEXT].rstrip()


def typed(text: str) -> str:
    """The part of a user message that the person wrote."""
    text = _INJECTED.sub("", text).strip()
    if not _NOT_TYPED.match(text):
        return text
    # The words after a slash command are often the whole request.
    name, words = (_inside(text, f"command-{part}") for part in ("name", "args"))
    return f"{name} {words}" if text.startswith("<command-") and words else ""


def _inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def read_records(
    lines: Iterable[str], damaged: list[int] | None = None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Adds the numbers of lines that are not JSON to `damaged`."""
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line.lstrip("\ufeff"))
        except (ValueError, RecursionError):
            # One with no end may still be being written.
            if damaged is not None and line.strip() and line.endswith("\n"):
                damaged.append(number)
            continue
        if isinstance(record, dict):
            yield number, record


def read_turns(lines: Iterable[str], damaged: list[int] | None = None) -> Iterator[TranscriptTurn]:
    """In order, redacted. The project is where the conversation began, wherever it went later."""
    project, held, held_id = "", None, None
    for number, record in read_records(lines, damaged):
        if not project and isinstance(record.get("cwd"), str):
            project = project_name(record["cwd"])
        conversation = record.get("sessionId")
        role, text, reply_id = _said(record)
        if not text or not conversation or not isinstance(conversation, str):
            continue
        if held and reply_id and reply_id == held_id:
            held = held._replace(text=f"{held.text}\n{text}")
            continue
        yield from _finished(held)
        at = _moment(record.get("timestamp"))
        held = TranscriptTurn(
            conversation, project or "unknown", role, text, at, number, is_scripted(record)
        )
        held_id = reply_id
    yield from _finished(held)


def _finished(turn: TranscriptTurn | None) -> Iterator[TranscriptTurn]:
    if turn and (text := clean(turn.text)):
        yield turn._replace(text=text)


def _said(record: dict[str, Any]) -> tuple[Literal["person", "agent"], str, object]:
    """Who spoke, the words (none if it is no turn), and the id that a reply's lines share."""
    kind = record.get("type")
    body = record.get("attachment" if kind == "attachment" else "message")
    if not isinstance(body, dict) or any(record.get(flag) or body.get(flag) for flag in _FLAGS):
        return "person", "", None
    if kind == "assistant" and body.get("model") != "<synthetic>":
        return "agent", "\n".join(_texts(body.get("content"))).strip(), body.get("id")
    origin = record.get("origin") or body.get("origin")
    content = None
    if not isinstance(origin, dict) or origin.get("kind") == "human":
        if kind == "user":
            content = body.get("content")
        elif body.get("type") == "queued_command" and body.get("commandMode") in (None, "prompt"):
            content = body.get("prompt")  # Typed while the agent was working.
    return "person", "\n".join(filter(None, map(typed, _texts(content)))), None


def _texts(content: object) -> list[str]:
    if isinstance(content, str):
        return [content]
    blocks = [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []
    if any(block.get("type") == "tool_result" for block in blocks):
        return []
    return [b["text"] for b in blocks if b.get("type") == "text" and isinstance(b.get("text"), str)]


def _moment(stamp: object) -> str | None:
    try:
        moment = datetime.fromisoformat(str(stamp).replace("Z", "+00:00"))
        return moment.astimezone(timezone.utc).isoformat() if moment.tzinfo else None
    except (ValueError, OverflowError):
        return None
