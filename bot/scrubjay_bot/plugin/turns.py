"""Spools what was said since the last stop.

It is read from the transcript, as an import reads it, so that the two never make duplicates.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from pathlib import Path

from . import places
from .batches import batches
from .call import Call
from .transcripts import TranscriptTurn, clean, project_name, read_turns

# Claude Code writes the transcript a moment after the fact.
_LAG_SECONDS = 0.3


class _Tail:
    """A transcript from where the run's last stop left off."""

    def __init__(self, call: Call) -> None:
        self._run, self._file = call.run, Path(call.text("transcript_path"))
        mark = call.run.last("recorded")
        if not self.exists() or self._file.stat().st_size < mark.get("offset", 0):
            mark = {}  # It was rewritten. The server knows what it has.
        self.project: str = mark.get("project", "")
        self.line: int = mark.get("line", 1)
        self._offsets: dict[int, int] = {self.line: mark.get("offset", 0)}

    def exists(self) -> bool:
        return self._file.is_file()

    def lines(self) -> Iterator[str]:
        with self._file.open("rb") as stream:
            stream.seek(self._offsets[self.line])
            for line in stream:
                if not line.endswith(b"\n"):
                    return  # Still being written.
                self._offsets[self.line + 1] = self._offsets[self.line] + len(line)
                self.line += 1
                yield line.decode("utf-8", "replace")

    def turns(self) -> Iterator[TranscriptTurn]:
        before = self.line - 1
        for turn in read_turns(self.lines() if self.exists() else ()):
            self.project = self.project or turn.project
            yield turn._replace(project=self.project, line=before + turn.line)

    def keep(self, line: int) -> None:
        self._run.add("recorded", line=line, offset=self._offsets[line], project=self.project)


def spool_new_turns(call: Call) -> None:
    call.at_stake = "this turn is not recorded yet"
    wishes, tail = places.wishes(call.cwd, call.project_folder), _Tail(call)
    if wishes.record:
        spool = call.spool("turns")
        turns = _with_reply(call, tail)
        for body in batches(turns, wishes.scope, unattended=call.unattended, past=False):
            spool.add("POST", "/v1/turns", body | ({"reported": True} if call.reported else {}))
            # So that a transcript too long for one hook is finished by the next ones.
            if line := body["turns"][-1]["line"]:
                tail.keep(line)
    elif tail.exists():
        # Passed over for good: opting in later must not send what was said meanwhile.
        for _ in tail.lines():
            pass
    tail.keep(tail.line)


def _with_reply(call: Call, tail: _Tail) -> Iterable[TranscriptTurn]:
    """The transcript's turns, and the last reply from the hook's input if it is not among them."""
    # After an API error that field holds the error.
    reply = clean(call.text("last_assistant_message")) if call.event == "Stop" else ""
    deadline, found = time.monotonic() + _LAG_SECONDS, not reply
    while True:
        for turn in tail.turns():
            found = not reply or (turn.role == "agent" and turn.text.endswith(reply))
            yield turn
        if found:
            return
        if time.monotonic() > deadline:
            break
        time.sleep(0.03)
    project = tail.project or project_name(str(call.project_folder))
    now = datetime.now(timezone.utc).isoformat()
    yield TranscriptTurn(call.conversation, project, "agent", reply, now, line=0)
