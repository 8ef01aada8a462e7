"""A run's own goal, progress and failures: noted as they happen, restored after compaction.

None of it leaves this computer.
"""

from __future__ import annotations

from typing import Any

from .call import Call
from .places import digest
from .runs import Run


def prompt_of(call: Call) -> str:
    """What the person typed, redacted. Empty when Claude Code prompted itself."""
    from .transcripts import typed

    if call.prompted_itself:
        return ""
    return redacted(typed(call.text("prompt")))


def redacted(text: str) -> str:
    from ..client import redact, secrets_in_environment

    return redact(text[:20_000], secrets_in_environment())


def attempt(call: Call) -> str:
    return in_short(call.text("tool_name"), call.table("tool_input"))


def in_short(tool: str, given: dict[str, Any]) -> str:
    """A tool call in a few words, not yet redacted."""
    keys = ("command", "file_path", "notebook_path", "url", "pattern", "query", "description")
    return f"{tool} {next((given[k] for k in keys if given.get(k)), '')}".strip()


def note_prompt(call: Call) -> None:
    if prompt := prompt_of(call):
        call.run.add("asked", text=_short(prompt, 1000))


def note_reply(call: Call) -> None:
    if reply := call.text("last_assistant_message").strip():
        call.run.add("replied", text=_short(redacted(reply), 400))


def note_failure(call: Call) -> None:
    if not call.given.get("is_interrupt"):
        what, error = _short(redacted(attempt(call)), 150), redacted(call.text("error"))
        call.run.add("failed", key=digest(attempt(call)), text=f"{what}: {_short(error, 200)}")


def note_success(call: Call) -> None:
    tool, given = call.text("tool_name"), call.table("tool_input")
    if tool == "TodoWrite":
        steps = [_step(todo["content"], todo["status"]) for todo in given["todos"]]
        call.run.add("plan", steps=steps)
    elif tool == "TaskCreate":
        task = call.table("tool_response")["task"]["id"]
        call.run.add("task", id=task, step=_step(given["subject"], "pending"))
    elif tool == "TaskUpdate":
        call.run.add(
            "task", id=given["taskId"], step=_step(given.get("subject"), given.get("status"))
        )
    else:
        file = given.get("file_path") or given.get("notebook_path")
        call.run.add("worked", key=digest(attempt(call)), file=file)


def summary(run: Run) -> str:
    """Each part has its own room, so that with a default snapshot all of it fits the cap."""
    asked = [entry["text"] for entry in run.entries("asked")]
    changed = [entry["file"] for entry in run.entries("worked") if entry["file"]]
    steps = _plan(run)
    left = [f"[{s['status']}] {s['text']}" for s in steps if s["status"] != "completed"]
    parts = [
        _part("Goal, as first asked", asked[:1], 1100),
        _part("Asked since", [_short(text, 300) for text in asked[1:]], 700),
        _part("Steps done", [s["text"] for s in steps if s["status"] == "completed"], 500),
        _part("Steps left", left, 600, newest=False),
        _part("Files changed", list(dict.fromkeys(reversed(changed)))[::-1], 500),
        _part("Last reported", [entry["text"] for entry in run.entries("replied")][-1:], 500),
        _part("Tried and failed", _failures(run), 1200),
    ]
    title = "This run's own state before compaction (its notes, not the team's approved memory)."
    return "\n".join([title, *filter(None, parts)]) if any(parts) else ""


def _step(text: str | None, status: str | None) -> dict[str, str]:
    fields = {"text": text and _short(redacted(text), 150), "status": status}
    return {name: value for name, value in fields.items() if value}


def _plan(run: Run) -> list[dict[str, str]]:
    tasks: dict[str, dict[str, str]] = {}
    for entry in run.entries("task"):
        tasks.setdefault(entry["id"], {}).update(entry["step"])
    steps = [*run.last("plan").get("steps", []), *tasks.values()]
    return [s for s in steps if "text" in s and s.get("status", "deleted") != "deleted"]


def _failures(run: Run) -> list[str]:
    failed: dict[str, dict[str, Any]] = {}
    for entry in run.entries("failed", "worked"):
        if entry["kind"] == "failed":
            times = failed.pop(entry["key"], {}).get("times", 0) + 1
            failed[entry["key"]] = {"text": entry["text"], "times": times, "later": ""}
        elif entry["key"] in failed:
            failed[entry["key"]]["later"] = " (worked later)"
    return [
        f["text"] + (f" ({f['times']} times)" if f["times"] > 1 else "") + f["later"]
        for f in failed.values()
    ]


def _part(title: str, items: list[str], room: int, newest: bool = True) -> str:
    kept = []
    for item in reversed(items) if newest else items:
        room -= len(item) + 3
        if room < 0:
            break
        kept.append(f"- {item}")
    more = f" ({len(items) - len(kept)} more not shown)" if len(kept) < len(items) else ""
    return "\n".join([f"{title}{more}:", *(kept[::-1] if newest else kept)]) if items else ""


def _short(text: str, most: int) -> str:
    """On one line, with both ends: an error's cause is as often last as first."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]} … {text[3 - most // 2 :]}"
