"""A computer with the plugin installed, and Claude Code's side of its hooks."""

import json
import os
import re
import subprocess
import sys
from datetime import UTC, datetime
from typing import NamedTuple

from scrubjay_bot.plugin import archive

# Set it to an older interpreter to try the plugin there.
PYTHON = os.environ.get("CLIENT_PYTHON", sys.executable)


class Output(NamedTuple):
    context: str
    warning: str


def line(kind, content, conversation="c1", cwd="/home/ada/shop", **more):
    """One record of a transcript."""
    at = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    message = {"role": kind, "content": content, **more.pop("message", {})}
    record = {"type": kind, "sessionId": conversation, "cwd": str(cwd), "timestamp": at}
    return json.dumps({**record, "message": message, **more}) + "\n"


class Computer:
    def __init__(self, home, url, token):
        self.home, self.project, self.plugin = home, home / "shop", home / "plug-in 0.1"
        self.transcript = home / ".claude" / "projects" / "shop" / "c1.jsonl"
        for folder in (self.project / ".git", self.transcript.parent, home / "data"):
            folder.mkdir(parents=True)
        for name, content in archive.contents().items():
            (self.plugin / name).parent.mkdir(parents=True, exist_ok=True)
            (self.plugin / name).write_bytes(content)
        self.env = {
            "HOME": str(home),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_PLUGIN_DATA": str(home / "data"),
            "CLAUDE_PLUGIN_ROOT": str(self.plugin),
            "CLAUDE_PLUGIN_OPTION_PYTHON": PYTHON,
            "CLAUDE_PLUGIN_OPTION_URL": url,
            "CLAUDE_PLUGIN_OPTION_TOKEN": token,
        }

    def says(self, kind, content, **more):
        with self.transcript.open("a", encoding="utf-8") as stream:
            stream.write(line(kind, content, cwd=self.project, **more))

    def hook(self, event, env=None, stdin=None, **fields):
        """Runs the command that the plugin declares for the event, if its matcher lets it."""
        declared = json.loads((self.plugin / archive.MANIFEST).read_bytes())["hooks"]
        [group] = json.loads((self.plugin / declared).read_bytes())["hooks"][event]
        subject = fields.get("tool_name") or fields.get("notification_type", "")
        if not re.fullmatch(group.get("matcher", ".*"), subject):
            return Output("", "")
        [hook] = group["hooks"]
        command = ["/bin/sh", "-c", hook["command"]]
        if "args" in hook:
            command = [hook["command"].replace("${user_config.python}", PYTHON)]
            command += [a.replace("${CLAUDE_PLUGIN_ROOT}", str(self.plugin)) for a in hook["args"]]
        given = {"session_id": "c1", "transcript_path": str(self.transcript)}
        given |= {"cwd": str(self.project), "hook_event_name": event, **fields}
        stdin = json.dumps(given, ensure_ascii=False).encode() if stdin is None else stdin
        done = subprocess.run(command, input=stdin, env=self.env | (env or {}), capture_output=True)

        assert (done.returncode, done.stderr) == (0, b"")
        output = json.loads(done.stdout or "{}")
        own = output.get("hookSpecificOutput", {"hookEventName": event, "additionalContext": ""})
        context = own.pop("additionalContext", "")
        assert own.pop("hookEventName") == event and len(context) <= 10_000
        self.decided = own
        return Output(context, output.get("systemMessage", ""))
