"""Why a run did not finish, as far as its transcript tells.

The format is internal, so it is not relied on to show that a run was cut short: the lack of a Stop
event does that. Only lines that can matter are parsed, since there is a second for all of it.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple


class Stall(NamedTuple):
    what: str
    detail: str = ""


class Denial(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    said: str


# Another hook has put a call off, and whoever wrote that hook resumes the run.
DEFERRED = Stall("was deferred")
CUT_SHORT = Stall("ended before it had finished")


def api_error(kind: str, detail: str) -> Stall:
    return Stall(f"stopped on an API error ({kind[:60].replace('_', ' ') or 'unknown'})", detail)


def cause(file: Path, offset: int, *, stopped: bool) -> Stall | None:
    lines = _lines(file, offset)
    for record in _latest(lines, b'"assistant"', b'"max_turns_reached"', b'"hook_deferred_tool"'):
        attached = _table(record, "attachment")
        if attached.get("type") == "max_turns_reached":
            return Stall(f"stopped at its limit of turns ({attached.get('maxTurns')})")
        if attached.get("type") == "hook_deferred_tool":
            return DEFERRED
        if record.get("isApiErrorMessage"):
            said = "\n".join(str(block.get("text", "")) for block in _blocks(record))
            return api_error(str(record.get("error") or ""), said)
        if record.get("type") == "assistant":
            break
    return None if stopped else _over_budget(lines) or CUT_SHORT


def _over_budget(lines: list[bytes]) -> Stall | None:
    with suppress(StopIteration, LookupError, TypeError):
        attached = (_table(record, "attachment") for record in _latest(lines, b'"budget_usd"'))
        budget = next(a["total"] for a in attached if a.get("type") == "budget_usd")
        if next(_latest(lines, b'"totalCostUSD"'))["totalCostUSD"] >= budget:
            return Stall(f"stopped at its budget (${budget:g})")
    return None


def denials(file: Path, offset: int, since: float) -> Iterator[Denial]:
    """The latest first, then those of subagents."""
    subagents = (file.parent / file.stem / "subagents").rglob("*.jsonl")
    for part, start in [(file, offset), *((f, 0) for f in subagents if f.stat().st_mtime >= since)]:
        lines = _lines(part, start)
        for record in _latest(lines, b'"toolDenialKind"'):
            for result in _blocks(record) if record.get("toolDenialKind") else ():
                use = _use(lines, str(result.get("tool_use_id")))
                said = str(result.get("content"))
                yield Denial(str(use.get("name") or "a tool"), _table(use, "input"), said)


def _use(lines: list[bytes], wanted: str) -> dict[str, Any]:
    blocks = (block for record in _latest(lines, wanted.encode()) for block in _blocks(record))
    return next((block for block in blocks if block.get("id") == wanted), {})


def _lines(file: Path, offset: int) -> list[bytes]:
    with suppress(OSError), file.open("rb") as stream:
        stream.seek(offset)
        return stream.readlines()
    return []


def _latest(lines: list[bytes], *marks: bytes) -> Iterator[dict[str, Any]]:
    for line in reversed(lines):
        if any(mark in line for mark in marks):
            with suppress(ValueError, RecursionError):
                if isinstance(record := json.loads(line), dict):
                    yield record


def _table(record: dict[str, Any], name: str) -> dict[str, Any]:
    value = record.get(name)
    return value if isinstance(value, dict) else {}


def _blocks(record: dict[str, Any]) -> list[dict[str, Any]]:
    content = _table(record, "message").get("content")
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []
