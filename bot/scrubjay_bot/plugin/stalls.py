"""Blockers for a run that cannot go on, and their end when its job next runs well."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..client import blocker_body
from . import endings, jobs, places, progress
from .call import Call
from .endings import Stall


def spool_api_error(call: Call) -> None:
    detail = call.text("error_details") or call.text("last_assistant_message")
    _spool(call, endings.api_error(call.text("error"), detail))


def spool_unanswered_prompt(call: Call) -> None:
    if not jobs.has_open_card(call):
        what = "is waiting for permission, and nobody is watching"
        _spool(call, Stall(what, call.text("message")))


def spool_outcome(call: Call) -> None:
    """At most one blocker for a task. Only the run's end shows that it went well."""
    if not (task := jobs.task(call)):
        return
    call.at_stake = "nobody has been told how this run ended"
    over, file = call.event == "SessionEnd", Path(call.text("transcript_path"))
    stopped = [entry["kind"] for entry in task if entry["kind"] != "permission"][-1] == "stopped"
    stall = endings.cause(file, task[0]["offset"], stopped=stopped) if over else None
    if stall == endings.DEFERRED:
        return
    refusals = {entry["said"] for entry in jobs.requests(call) if entry["status"] == "denied"}
    if jobs.has_open_card(call):
        call.reported = True  # Its card is the blocker.
    elif stall := stall or _denied(file, task[0], refusals):
        _spool(call, stall)
    elif refusals:
        call.reported = True  # A person said no, so they know.
    elif over:
        ending = {"job": jobs.name(call), "note": "The job's next run succeeded."}
        call.spool("blockers").add("POST", "/v1/blockers/resolve", ending)
    if over:
        call.main_run.add("ended")


def _denied(file: Path, began: dict[str, Any], known: set[str]) -> Stall | None:
    for denial in endings.denials(file, began["offset"], began["at"]):
        if denial.said not in known:
            what = f"needs permission to use {denial.tool}, and did not get it"
            return Stall(
                what, f"{progress.in_short(denial.tool, denial.arguments)}\n\n{denial.said}"
            )
    return None


def _spool(call: Call, stall: Stall) -> None:
    call.at_stake = "nobody has been told that this run is stuck"
    task, parts = jobs.task(call), [stall.detail[:20_000]]
    if call.unattended:
        fields = {"job": jobs.name(call)}
    else:
        # Whoever was there has seen it, so one outage is one blocker for the project.
        same = f"{jobs.where(call)} {call.text('error')[:60] or 'unknown'}"
        fields = {"key": f"claude-code:{places.digest(same)}"}
    if task:
        parts += [f"It was asked: {e['text']}" for e in call.main_run.entries("asked")[:1]]
    if task and call.event != "Notification":
        # SessionEnd sees again what Stop or StopFailure saw.
        fields["report_id"] = places.digest(f"{call.conversation} {task[0]['at']} {stall.what}")
    detail = "\n\n".join([*(parts if jobs.may_share(call) else ()), jobs.way_back(call)])
    body = blocker_body(f"{jobs.title(call)} {stall.what}.", detail, (), **fields)
    call.spool("blockers").add("POST", "/v1/blockers", body)
    call.reported = True
