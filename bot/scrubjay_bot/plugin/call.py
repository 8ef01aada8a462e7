"""One call of a hook: what Claude Code passed in, and what is to be said back."""

from __future__ import annotations

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import places
from .runs import Run

if TYPE_CHECKING:
    from ..client import Server, Spool

UNAVAILABLE = (
    "The team's memory is unavailable right now ({cause}). It is not empty: decisions and notes "
    "may apply that are not shown here."
)


class Call:
    def __init__(self, given: Any) -> None:
        for name in ("hook_event_name", "session_id", "cwd"):
            if not (isinstance(given, dict) and given.get(name) and isinstance(given[name], str)):
                raise ValueError(f"it has no {name}")
        self.given: dict[str, Any] = given
        self.event: str = given["hook_event_name"]
        self.conversation: str = given["session_id"]
        self.process = os.environ.get("CLAUDE_PID", "")
        self.cwd = Path(given["cwd"])
        self.project_folder = Path(os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd)
        self.data = Path(os.environ.get("CLAUDE_PLUGIN_DATA") or places.state_folder())
        self.run = Run(self.data / "runs", self.conversation, self.text("agent_id"))
        self.main_run = Run(self.data / "runs", self.conversation)
        self.context: list[str] = []
        # Whether the tool call may be made, in the event's own fields.
        self.decision: dict[str, Any] = {}
        # Set only to wait for a person, which is the one reason to outlast the time budget.
        self.patient_until = 0.0
        # The run's stall has a blocker, sent or spooled.
        self.reported = False
        # What a failure would mean just now, so that it can be told at any moment.
        self.reading = False
        self.at_stake = f"the {self.event} hook failed"

    def text(self, name: str) -> str:
        value = self.given.get(name)
        return value if isinstance(value, str) else ""

    def table(self, name: str) -> dict[str, Any]:
        value = self.given.get(name)
        return value if isinstance(value, dict) else {}

    def fail(self, cause: str) -> None:
        if self.reading:
            self.context.append(UNAVAILABLE.format(cause=cause[:300]))
        self.warn(f"{'memory is unavailable' if self.reading else self.at_stake}: {cause[:300]}")

    def warn(self, text: str) -> None:
        print(f"scrubjay: {text}", file=sys.stderr)

    @cached_property
    def root(self) -> Path:
        """The checkout being worked in, which for a worktree is not the project's folder."""
        return places.checkout(self.cwd) or self.project_folder

    @cached_property
    def server(self) -> Server:
        # Importing the client is most of a hook's time, and most tool calls do not need it.
        from ..client import Server

        url, token = (os.environ.get(f"CLAUDE_PLUGIN_OPTION_{key}") for key in ("URL", "TOKEN"))
        if not (url and token):
            raise ValueError("set the address and token with /plugin configure scrubjay")
        return Server(url, token)

    def spool(self, name: str) -> Spool:
        """By server rather than by token, so that what waits outlives a token's rotation."""
        from ..client import Spool

        folder = self.data / "spool" / places.digest(self.server.url) / name
        return Spool(self.server, str(folder))

    @property
    def prompted_itself(self) -> bool:
        return self.text("source") in ("system", "poll_event")

    @property
    def asks_the_chain(self) -> bool:
        """Elsewhere than under `claude -p`, a program or a person may be about to answer."""
        headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
        return self.unattended and (headless or bool(os.environ.get("SCRUBJAY_PERMISSION_WAIT")))

    @property
    def unattended(self) -> bool:
        """Claude Code documents no sign of this, so the run's own word comes first."""
        if told := os.environ.get("SCRUBJAY_UNATTENDED"):
            return told.lower() not in ("0", "false", "no")
        if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
            return attended == "0"
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")
