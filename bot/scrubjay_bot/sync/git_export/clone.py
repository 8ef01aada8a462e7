"""A git remote, through a shallow clone that lasts for one run: no second copy stays on disk."""

import base64
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.errors import Failed
from scrubjay_storage.errors import Invalid

_PATIENCE = 900
_PATH = r"[\w.~/%+-]+"
_REMOTES = (
    rf"https://[\w.-]+(:\d+)?/{_PATH}",
    rf"http://(127\.0\.0\.1|localhost)(:\d+)?/{_PATH}",
    rf"ssh://(\w[\w.-]*@)?\w[\w.-]*(:\d+)?/{_PATH}",
    rf"\w[\w.-]*@\w[\w.-]*:(?!-){_PATH}",
    r"/[^\x00-\x1f]+",
)
_BRANCH = re.compile(r"\w[\w-]*([./]\w[\w-]*)*(?<!\.lock)", re.ASCII)
_INHERITED = ("GIT_SSH", "GIT_SSL_", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_CAUSES = {
    r"remote rejected": "The remote refused the push. Check the rules that protect the branch.",
    r"Authentication failed|could not read Username|error: 40[13]": "The remote refused the "
    "credentials. Check that SCRUBJAY_GIT_TOKEN has not expired, and may write there.",
    r"Permission denied \(|Host key verification": "SSH was refused. Check the server's key, and "
    "that it knows the remote's.",
    r"not found|does not appear to be a git repository|error: 30\d": "The repository is not "
    "there, or the credentials do not reach it.",
    r"unable to access|Could not read from remote": "The remote could not be reached.",
}


class Overtaken(Exception):
    """The branch has moved on since it was fetched."""


def checked_remote(text: str) -> str:
    """The refusals do not repeat it, since it may hold a token."""
    text = text.strip()
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", text):
        raise Invalid("Leave credentials out of the remote. Set SCRUBJAY_GIT_TOKEN instead.")
    if len(text) > 500 or not any(re.fullmatch(form, text) for form in _REMOTES):
        raise Invalid(
            "The remote must look like https://github.com/acme/memory.git or "
            "git@github.com:acme/memory.git, or be a full path."
        )
    return text


def checked_branch(text: str) -> str:
    if len(text) > 100 or not _BRANCH.fullmatch(text):
        raise Invalid(f'"{text}" cannot be a branch. Use letters, digits, dashes and slashes.')
    return text


@contextmanager
def scratch_clone(settings: Settings, remote: str, branch: str) -> Iterator["Clone"]:
    token = settings.git_token.get_secret_value().strip() if settings.git_token else None
    with tempfile.TemporaryDirectory(prefix="scrubjay-export-") as folder:
        yield Clone(Path(folder), remote, branch, token)


class Clone:
    def __init__(self, folder: Path, remote: str, branch: str, token: str | None) -> None:
        self._folder, self._remote, self._ref = folder, remote, f"refs/heads/{branch}"
        self._parent: str | None = None
        self._secrets: list[str] = []
        config = {"http.followRedirects": "false", "gc.auto": "0", "core.ignoreCase": "false"}
        if token and remote.startswith("http"):
            basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            config["http.extraHeader"] = f"Authorization: Basic {basic}"
            self._secrets = [token, basic]
        # By the environment, since anyone on the machine can read a command line.
        self._env = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(_INHERITED) or not name.upper().startswith(("GIT_", "SCRUBJAY_"))
        }
        self._env |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": ""}
        self._env["GIT_CONFIG_COUNT"] = str(len(config))
        for n, (key, value) in enumerate(config.items()):
            self._env |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        self._git("init", "--bare", "--template=", ".")

    def has_branch(self) -> bool:
        return self._ref in self._git("ls-remote", "--", self._remote, self._ref).split()

    def fetch(self) -> None:
        if self.has_branch():
            self._git("fetch", "--depth=1", "--no-tags", "--", self._remote, self._ref)
            self._parent = self._git("rev-parse", "FETCH_HEAD").strip()

    def commit(self, folder: str, files: Iterable[tuple[str, str]], message: str) -> int:
        """Replaces one folder and leaves the rest. Returns how many files differ."""
        with tempfile.TemporaryFile(dir=self._folder) as stream:
            who = f"Scrubjay <scrubjay@localhost> {int(time.time())} +0000"
            stream.write(f"commit {self._ref}\ncommitter {who}\n".encode() + _data(message))
            if self._parent:
                stream.write(f"from {self._parent}\nD {folder}\n".encode())
            for path, text in files:
                stream.write(f"M 100644 inline {folder}/{path}\n".encode() + _data(text))
            stream.seek(0)
            self._git("fast-import", "--quiet", stdin=stream)
        differing = self._git("diff-tree", "-r", "-z", "--root", "--no-commit-id", self._ref)
        return differing.count("\0") // 2

    def push(self) -> None:
        """Never by force."""
        try:
            self._git("push", "--no-verify", "--", self._remote, f"{self._ref}:{self._ref}")
        except Failed as failure:
            if re.search(r"\[rejected\]|cannot lock ref|incorrect old value", failure.detail):
                raise Overtaken from None
            raise

    def _git(self, *arguments: str, stdin: IO[bytes] | int = subprocess.DEVNULL) -> str:
        try:
            # With no terminal of its own, SSH cannot stop to ask a question.
            process = subprocess.Popen(
                ["git", "--git-dir=.", *arguments],
                cwd=self._folder,
                env=self._env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                encoding="utf-8",
                errors="replace",
            )
        except FileNotFoundError:
            raise Failed("Git is not installed on the server.") from None
        with process:
            try:
                output, said = process.communicate(timeout=_PATIENCE)
            except subprocess.TimeoutExpired:
                raise Failed(f"Git did not finish in {_PATIENCE // 60} minutes.") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            for secret in self._secrets:
                said = said.replace(secret, "…")
            causes = (cause for sign, cause in _CAUSES.items() if re.search(sign, said))
            unknown = f"`git {arguments[0]}` failed. `scrubjay export run` shows what it said."
            raise Failed(next(causes, unknown), said.strip()[-2000:])
        return output


def _data(text: str) -> bytes:
    encoded = text.encode()
    return b"data %d\n%s\n" % (len(encoded), encoded)
