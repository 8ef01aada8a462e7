"""Puts a tool call to the agent's chain, and hands Claude Code the answer."""

from __future__ import annotations

import os
import time
from argparse import ArgumentTypeError
from typing import Any

from ..client import await_answer, duration, permission_body, redact, secrets_in_environment
from . import jobs
from .call import Call

USUAL_WAIT = "10m"
# Under the time-out in hooks.json.
LONGEST_WAIT = 86400
# For the last look at the blocker, and then for fetching the answer.
_GRACE = 45


def ask(call: Call) -> None:
    """With no decision from here Claude Code denies the call, which the run's end reports."""
    call.at_stake = "nobody could be asked for permission"
    if any(entry["status"] == "unanswered" for entry in jobs.requests(call)) or not jobs.may_share(
        call
    ):
        return  # One unanswered card is enough for a run.
    seconds = _wait(call)
    body = _request(call, seconds)
    reply = call.server.call("POST", "/v1/permissions", body)
    call.patient_until = time.monotonic() + seconds + _GRACE
    request = reply["id"]
    # Noted first, since the run may be ended while it waits.
    call.main_run.add("permission", id=request, status="waiting", said="")
    try:
        reply = await_answer(call.server, body, reply, seconds)
    finally:
        said = "" if reply["status"] == "allowed" else _refusal(reply)
        status = "unanswered" if reply["status"] == "waiting" else reply["status"]
        call.main_run.add("permission", id=request, status=status, said=said)
        decision = {"behavior": "deny", "message": said} if said else {"behavior": "allow"}
        call.decision = {"decision": decision}


def _wait(call: Call) -> float:
    try:
        return min(duration(os.environ.get("SCRUBJAY_PERMISSION_WAIT") or USUAL_WAIT), LONGEST_WAIT)
    except ArgumentTypeError as error:
        call.warn(f"SCRUBJAY_PERMISSION_WAIT: {error}, so the run waits {USUAL_WAIT}")
        return duration(USUAL_WAIT)


def _request(call: Call, seconds: float) -> dict[str, Any]:
    tool, arguments = call.text("tool_name"), dict(call.table("tool_input"))
    if tool in ("Bash", "PowerShell"):
        # The model's caption does nothing, need not be true, and differs at each try.
        arguments.pop("description", None)
    asked = [f"It was asked: {entry['text'][:300]}" for entry in call.main_run.entries("asked")[:1]]
    lines = [f"{jobs.title(call)} needs permission to use {tool}.", *asked, jobs.way_back(call)]
    return permission_body(
        call.server,
        tool,
        arguments,
        place=str(call.cwd),
        summary=redact("\n".join(lines), secrets_in_environment()),
        job=jobs.name(call),
        wait_seconds=seconds,
    )


def _refusal(reply: dict[str, Any]) -> str:
    if reply["status"] == "denied":
        note = f" Their note: {reply['note']}" if reply["note"] else ""
        return f"{reply['by']} denied this call. Do not do the same by other means.{note}"
    if reply["status"] == "withdrawn":
        return "The request to allow this call was withdrawn before anyone answered."
    return (
        "A person was asked to allow this call, and has not answered. Do not do the same by other "
        "means. Finish what does not depend on it. If resumed, make exactly this call again."
    )
