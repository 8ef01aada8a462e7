"""Installs the plugin into Claude Code, and remembers the server for later imports."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from pathlib import Path

from ..client import Refused, Server
from . import archive, places

PLUGIN = "scrubjay@scrubjay"


def connect(server: Server) -> None:
    """Running it again updates the plugin, the address and the token."""
    claude = shutil.which("claude")
    if not claude:
        raise ValueError("the claude command is not on the PATH; install Claude Code first")
    try:
        server.call("GET", "/v1/intentions")  # Nothing is changed for a wrong address or token.
    except Refused as error:
        if error.status == 404:
            raise ValueError(f"Scrubjay is not at {server.url}; leave out any /mcp") from None
        raise
    _run(claude, "marketplace", "add", str(_unpack()))
    _run(claude, "install", PLUGIN)
    _run(claude, "update", PLUGIN)
    # A virtual environment may be gone tomorrow, and the hooks need nothing from it.
    python = getattr(sys, "_base_executable", sys.executable)
    options = {"url": server.url, "token": server.token, "python": python}
    # On standard input, since other users can see a command line.
    _run(claude, "configure", PLUGIN, "--values-stdin", given=json.dumps(options))
    _saved().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _saved().touch(mode=0o600)
    _saved().write_text(json.dumps({"url": server.url, "token": server.token}), encoding="ascii")
    _formerly_saved().unlink(missing_ok=True)


def remembered() -> Server | None:
    file = _saved() if _saved().exists() else _formerly_saved()
    try:
        return Server(**json.loads(file.read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise ValueError(f"{file} is damaged; connect again") from None


def _saved() -> Path:
    """In the plugin's data folder, which Claude Code deletes when it uninstalls the plugin."""
    return places.claude_folder() / "plugins/data" / PLUGIN.replace("@", "-") / "connection.json"


def _formerly_saved() -> Path:
    return places.state_folder() / "connection.json"


def _unpack() -> Path:
    """A marketplace of one plugin, so that neither git nor the repository is needed."""
    files = archive.contents()
    files[archive.HOOKS] = _without_shell(files[archive.HOOKS])
    manifest = json.loads(files[archive.MANIFEST])
    # Claude Code copies a plugin afresh only when its version differs.
    manifest["version"] = f"{manifest['version'].split('+')[0]}+{places.digest(repr(files))[:8]}"
    files[archive.MANIFEST] = json.dumps(manifest, indent=2).encode()
    listing = {
        "name": "scrubjay",
        "description": manifest["description"],
        "owner": manifest["author"],
        "plugins": [{"name": "scrubjay", "source": "./plugin"}],
    }
    files = {f"plugin/{name}": content for name, content in files.items()}
    files[".claude-plugin/marketplace.json"] = json.dumps(listing, indent=2).encode()
    places.state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = places.state_folder() / "marketplace"
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def _without_shell(declared: bytes) -> bytes:
    """Here Python is known, so the hooks need no shell to look for it, which Windows may lack."""
    hooks = json.loads(declared)
    for groups in hooks["hooks"].values():
        for hook in (hook for group in groups for hook in group["hooks"]):
            hook["command"] = "${user_config.python}"
            hook["args"] = ["-I", "-S", "${CLAUDE_PLUGIN_ROOT}/plugin", "hook"]
    return json.dumps(hooks, indent=2).encode()


def _run(claude: str, *words: str, given: str = "") -> None:
    done = subprocess.run([claude, "plugin", *words], input=given.encode(), capture_output=True)
    if done.returncode:
        output = (done.stdout + done.stderr).decode(errors="replace").strip()
        advice = "\nRun `claude update`, then this again." if "unknown" in output else ""
        raise ValueError(f"`claude plugin {' '.join(words)}` failed: {output}{advice}")
