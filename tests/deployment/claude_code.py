"""The real Claude Code client, in a clean home folder, with a scripted model."""

import json
import subprocess
from pathlib import Path

import httpx
from filelock import FileLock

from scrubjay_bot.settings import Settings
from tests.support.claude import PYTHON

VERSION = "2.1.358"


def program():
    cache = Settings(_env_file=None).cache
    folder = cache / f"claude-code-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "claude-code.lock"):
        if not (folder / "complete").exists():
            options = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
            package = f"@anthropic-ai/claude-code@{VERSION}"
            subprocess.run(["npm", "install", *options, package], check=True)
            (folder / "complete").touch()
    return min(folder.glob("node_modules/@anthropic-ai/claude-code-*/claude"))


class ClaudeCode:
    def __init__(self, home, model):
        self.home, self.project, self.model = home, home / "shop", model
        for folder in (self.project, home / "bin", home / "tmp"):
            folder.mkdir(parents=True)
        (home / "bin" / "claude").symlink_to(program())
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": f"{home / 'bin'}:/usr/bin:/bin",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "for-the-scripted-model",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
        }

    def command(self, *words, stdin=""):
        options = {"cwd": self.project, "env": self.env, "capture_output": True, "text": True}
        done = subprocess.run(words, input=stdin, timeout=120, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def connect(self, url, token):
        file = self.home / "scrubjay.pyz"
        file.write_bytes(httpx.get(f"{url}/scrubjay.pyz", trust_env=False).content)
        self.command(PYTHON, file, "connect", url, stdin=token)

    def start(self, steps, *options, prompt="Do the nightly work.", **env):
        self.model.script(*steps)
        return subprocess.Popen(
            ["claude", "-p", prompt, "--output-format", "json", *options],
            cwd=self.project,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )

    def run(self, *given, **named):
        return result(self.start(*given, **named))

    def files_holding(self, text):
        files = (file for file in Path(self.home).rglob("*") if not file.is_symlink())
        return [file for file in files if file.is_file() and text.encode() in file.read_bytes()]


def result(process):
    try:
        return json.loads(process.communicate(timeout=120)[0])
    finally:
        process.kill()
