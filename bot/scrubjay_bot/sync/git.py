"""Git itself, in a bare repository that lasts for one run: no second copy stays on disk."""

import base64
import os
import re
import signal
import subprocess
import tempfile
from typing import IO, Literal

from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.errors import Failed
from scrubjay_storage.errors import Invalid

Purpose = Literal["sync", "export"]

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
_TOKENS = {"sync": "git_read_token", "export": "git_token"}
_CAUSES = {
    r"remote rejected": "The remote refused the push. Check the rules that protect the branch.",
    r"Authentication failed|could not read Username|error: 40[13]": "The remote refused the "
    "credentials. Check that {token} is set, has not expired, and may {use} there.",
    r"Permission denied \(|Host key verification": "SSH was refused. Check the server's key, and "
    "that it knows the remote's.",
    r"dubious ownership": "The repository belongs to another user. Name it in git's "
    "safe.directory.",
    r"not found|does not appear to be a git repository|error: 30\d": "The repository is not "
    "there, or the credentials do not reach it.",
    r"unable to access|Could not read from remote": "The remote could not be reached.",
}


def checked_remote(text: str, purpose: Purpose = "export") -> str:
    """The refusals do not repeat it, since it may hold a token."""
    text = text.strip()
    if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", text):
        raise Invalid(f"Leave credentials out of the remote. Set {_variable(purpose)} instead.")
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


class Git:
    def __init__(self, settings: Settings, remote: str, purpose: Purpose) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix=f"scrubjay-{purpose}-")
        self.folder, self._purpose = self._scratch.name, purpose
        secret = getattr(settings, _TOKENS[purpose])
        token = secret.get_secret_value().strip() if secret else None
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
        self.run("init", "--bare", "--template=", ".")

    def close(self) -> None:
        self._scratch.cleanup()

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments))

    def run(self, *arguments: str, stdin: IO[bytes] | int = subprocess.DEVNULL) -> bytes:
        try:
            # With no terminal of its own, SSH cannot stop to ask a question.
            process = subprocess.Popen(
                ["git", "--git-dir=.", *arguments],
                cwd=self.folder,
                env=self._env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise Failed("Git is not installed on the server.") from None
        with process:
            try:
                output, errors = process.communicate(timeout=_PATIENCE)
            except subprocess.TimeoutExpired:
                raise Failed(f"Git did not finish in {_PATIENCE // 60} minutes.") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            said = errors.decode(errors="replace")
            for secret in self._secrets:
                said = said.replace(secret, "…")
            causes = (cause for sign, cause in _CAUSES.items() if re.search(sign, said))
            cause = next(
                causes, "`git {step}` failed. `scrubjay {purpose} run` shows what it said."
            )
            filled = cause.format(
                token=_variable(self._purpose),
                use="read" if self._purpose == "sync" else "write",
                step=arguments[0],
                purpose=self._purpose,
            )
            raise Failed(filled, said.strip()[-2000:])
        return output


def _variable(purpose: Purpose) -> str:
    return f"SCRUBJAY_{_TOKENS[purpose].upper()}"
