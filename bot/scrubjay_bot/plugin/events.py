"""What happens at each of Claude Code's events.

Modules that need the client are imported on use, to keep the hooks around tool calls quick.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import anchors, intentions, jobs, progress
from .call import Call

MAX_PROMPT = 2000
OWN_TOOLS = "mcp__plugin_scrubjay_scrubjay__"


def handle(call: Call) -> None:
    """A step that fails does not cost the later ones."""
    if call.event not in _STEPS:
        call.warn(f"nothing is done at {call.event}")
    for step in _STEPS.get(call.event, ()):
        call.reading, call.at_stake = False, f"the {call.event} hook failed"
        try:
            step(call)
        except Exception as error:
            call.fail(str(error) or type(error).__name__)


def _restore(call: Call) -> None:
    if call.text("source") == "compact" and (state := progress.summary(call.run)):
        call.context.append(state)


def _snapshot(call: Call) -> None:
    from urllib.parse import urlencode

    call.reading = True
    query = urlencode({"conversation": call.conversation})
    _show(call, call.server.call("GET", f"/v1/snapshot?{query}"))


def _recall(call: Call) -> None:
    if prompt := progress.prompt_of(call)[:MAX_PROMPT]:
        call.reading = True
        body = {"prompt": prompt, "conversation": call.conversation}
        _show(call, call.server.call("POST", "/v1/recall", body))


def _show(call: Call, reply: dict[str, Any]) -> None:
    if reply["text"]:
        call.context.append(anchors.mark(reply["text"], reply.get("anchors") or [], call.root))


def _record(call: Call) -> None:
    from . import turns

    turns.spool_new_turns(call)


def _send_turns(call: Call) -> None:
    _send(call, "turns", "the conversation is kept on this computer until the server takes it")


def _send_blockers(call: Call) -> None:
    _send(call, "blockers", "nobody has been told of the blocker yet; it is sent at the next try")


def _send(call: Call, name: str, at_stake: str) -> None:
    spool = call.spool(name)
    call.at_stake = f"memory is unavailable, so {at_stake}"
    spool.flush()


def _api_error(call: Call) -> None:
    from . import stalls

    stalls.spool_api_error(call)


def _begin(call: Call) -> None:
    if call.unattended:
        jobs.note_start(call)
        from . import watcher

        watcher.start(call)


def _outcome(call: Call) -> None:
    if call.unattended:
        from . import stalls

        stalls.spool_outcome(call)


def _before_tool(call: Call) -> None:
    if call.text("tool_name").startswith(OWN_TOOLS):
        # They can only read, propose and report. The user's own ask and deny rules still win.
        call.decision = {"permissionDecision": "allow"}
    else:
        intentions.remind(call)


def _permission(call: Call) -> None:
    if call.asks_the_chain:
        from . import permissions

        permissions.ask(call)


def _unanswered_prompt(call: Call) -> None:
    if call.unattended and call.text("notification_type") == "permission_prompt":
        from . import stalls

        stalls.spool_unanswered_prompt(call)
        _send_blockers(call)


def _tidy(call: Call) -> None:
    call.run.forget_old_runs()


# What needs no server comes first, since a server that hangs ends the hook.
_STEPS: dict[str, list[Callable[[Call], None]]] = {
    "SessionStart": [_restore, _snapshot, _send_blockers],
    "UserPromptSubmit": [_begin, progress.note_prompt, _recall],
    "PreToolUse": [_before_tool],
    "PostToolUse": [progress.note_success],
    "PostToolUseFailure": [progress.note_failure],
    "PermissionRequest": [_permission],
    "Notification": [_unanswered_prompt],
    "Stop": [jobs.note_stop, progress.note_reply, _outcome, _record, _send_blockers, _send_turns],
    "StopFailure": [_api_error, _record, _send_blockers, _send_turns],
    # Stop is skipped when a run is cut short, and `claude -p` does not wait for StopFailure.
    "SessionEnd": [_outcome, _record, _tidy, _send_blockers, _send_turns],
}
