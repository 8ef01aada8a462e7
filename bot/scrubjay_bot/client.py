#!/usr/bin/env python3
"""Tells Scrubjay when a job is stuck. One file, for Python 3.9 or later, with nothing to install.

export SCRUBJAY_URL=https://scrubjay.example.com SCRUBJAY_TOKEN=...
python client.py run backup --every 1d --timeout 2h -- ./backup.sh
python client.py blocker "The API key has expired" --option "Renewed" --option Skip --wait 8h
python client.py permission deploy --input '{"to": "production"}' --wait 1h && ./deploy.sh
"""

from __future__ import annotations

import argparse
import hashlib
import hmac
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

# Redaction. The server uses this too. Repeats are bounded or anchored, so time stays linear.

REDACTED = "[redacted]"

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_.-](?:pass|pwd)|(?<=;)pwd|has[łl]o|heslo|secret|token|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|account|license|master|routing|auth|app)"
    r"[ _-]?key(?:_base)?|client-key-data|_auth)"
)
_SHAPES = re.compile(
    r"""
      -----BEGIN[ A-Z0-9]{0,30}PRIVATE[ ]KEY[ A-Z]{0,10}-----
          (?:(?:\s|\\[rn])*(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*))*
          (?:[\sA-Za-z0-9+/=\\]{0,60}-----END[ A-Z0-9]{1,50}-----)?
    | (?<![A-Za-z0-9_-])(?:
          sj_[\w-]{40,} | xox[a-z][-.][\w.-]{10,} | xapp-\d-[\w-]{10,}
        | gh[pousr]_\w{30,} | github_pat_\w{30,} | gl(?:pat|rt|dt|ptt)-[\w.-]{20,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}
        | sk-(?=[\w-]{0,60}\d)[\w-]{20,} | [sr]k_(?:live|test)_\w{16,} | whsec_[\w+/=]{20,}
        | (?:hf|npm|ntn|gsk|shpat|dop_v1|lin_api|sntrys)_[A-Za-z0-9]{30,} | secret_[A-Za-z0-9]{40,}
        | pypi-AgE[\w-]{30,} | hv[sb]\.[\w-]{24,} | dckr_pat_[\w-]{20,} | ATATT[\w=-]{30,}
        | SG\.[\w-]{16,}\.[\w-]{16,} | AGE-SECRET-KEY-1\w{50,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* | [MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,})
    | (?:(?<=bot)|(?<!\w))\d{8,10}:AA[\w-]{33}
    """,
    re.VERBOSE | re.ASCII,
)
# In each, the first group says that a secret follows, and is kept.
_PLACES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://[^\s/:@]{0,100}:)[^\s/]{1,300}(?=@)",
        r"(://)[\w-]{20,300}(?=@)",
        r"(hooks\.slack\.com/\w{1,20}/|discord(?:app)?\.com/api/webhooks/)[\w/-]{16,}",
        r"(/ping/|/blockers/)[0-9a-f]{48}\b",
        r"([?&](?:key|sig|signature|x-amz-signature|x-goog-signature|auth|code)=)[\w%+/=.~-]{12,}",
        r"(authorization[\"']?[ ]?[:=][ ]?[\"']?(?:bearer|basic|token|bot)[ ])[\w+/=.~-]{4,}",
        r"(authorization[\"']?[ ]?[:=][ ]?[\"']?|\bbearer[ ])(?=[\w.-]{0,40}\d)[\w+/=.~-]{16,}",
        r"(\bcookie[\"']?:[ ]?[\"']?)[\w.-]{1,100}=[^\r\n\"']+",
        r"(\bcurl\b[^\n]{0,300}?[ ](?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:)[^\s\"']+",
        r"(\bmysql(?:dump|admin)?\b[^\n]{0,300}?[ ](?-i:-p)|\bsshpass[ ]-p[ ]?)\S+",
    )
]
_ASSIGNED = re.compile(
    _SECRET_NAME + r"(?:\\?[\"']|\*\*)?(?P<sign>[ \t]{0,20}(?:=>|:=|[:=])(?:\*\*)?[ \t]{0,20}"
    r"|[ ](?:is|to|je|jest)[ ]|[ ])"
    # Only looked at, since what turns out to be no secret may itself name one.
    r"(?=\\?(?P<mark>[\"'`])(?P<quoted>[^\n]{1,500}?)\\?(?P=mark)|(?P<bare>[^\s\"'`&;,]{1,2000}))",
    re.IGNORECASE,
)
_NO_SECRET = re.compile(
    r"\[redacted.*|[$%]\{?[A-Z_]+\}?%?|\$[({].*|[<{].*[>}]|\{.*|[*x.…]+|(?:https?://|~?\.?/[a-z]+/).*"
    r"|\d{4}-\d\d-\d\d.*|(?i:none|null|true|false|yes|no|str|string|required|missing|expired"
    r"|invalid|unset|empty|denied|rejected|revoked|failed|incorrect|ok|1password\S*)\W*"
)


def _is_secret(match: re.Match[str], part: str) -> bool:
    value, sign, text = match[part], match["sign"].strip(" \t*"), match.string
    random = len(value) >= 6 and re.search(r"[^\W\d_][!@#$%^*+]*\d|\d[^\W\d_]", value) is not None
    if sign in ("=", "=>", ":="):
        secret = part == "quoted" or match["sign"] == "=" or random
    elif sign == ":":
        # Prose has colons too, as in "password: ask Ada".
        last = text[match.end(part) : match.end(part) + 1] in ("", "\r", "\n")
        secret = part == "quoted" or random or (last and not value.endswith("."))
    else:
        flag = re.search(r"--[\w-]*$", text[max(0, match.start() - 30) : match.start() + 1])
        secret = (random and (sign != "" or len(value) >= 20)) or bool(flag and value[0] != "-")
    return secret and not _NO_SECRET.fullmatch(value)


def redact(text: str, known: Iterable[str] = ()) -> str:
    """Without the `known` secrets and whatever looks like one. Lines keep their numbers."""
    for secret in sorted(filter(None, known), key=len, reverse=True):
        text = text.replace(secret, REDACTED + "\n" * secret.count("\n"))
    text = _SHAPES.sub(lambda match: REDACTED + "\n" * match[0].count("\n"), text)
    for place in _PLACES:
        text = place.sub(r"\1" + REDACTED, text)
    kept, done = [], 0
    for match in _ASSIGNED.finditer(text):
        part = "quoted" if match["quoted"] else "bare"
        if match.start(part) >= done and _is_secret(match, part):
            kept += [text[done : match.start(part)], REDACTED]
            done = match.end(part)
    return "".join(kept) + text[done:]


def redacted_call(part: Any, known: Sequence[str] = (), name: str = "") -> Any:
    """A tool call without its secrets. Raises ValueError rather than hide what might be code."""
    if isinstance(part, dict):
        return {key: redacted_call(value, known, str(key)) for key, value in part.items()}
    if isinstance(part, (list, tuple)):
        return [redacted_call(value, known, name) for value in part]
    if not isinstance(part, str):
        return part
    named = re.search(rf"{_SECRET_NAME}$|^authorization$", name, re.IGNORECASE)
    shown = REDACTED if named and re.fullmatch(r"(?:\w+ )?\S+", part) else redact(part, known)
    if any(part.count(mark) != shown.count(mark) for mark in "`;|&<>("):
        raise ValueError("what looks like a secret in it could also hide a command")
    return shown


def abridged(text: str, most: int) -> str:
    """Without its middle: output says first what it is doing, and last what went wrong."""
    gap, head = "\n[…]\n", most // 4
    return text if len(text) <= most else text[:head] + gap + text[head + len(gap) - most :]


def secrets_in_environment() -> list[str]:
    named = re.compile(rf"(?:{_SECRET_NAME}|_key)$", re.IGNORECASE)
    return [value for name, value in os.environ.items() if named.search(name) and len(value) >= 8]


# HTTP.


class Unreachable(Exception):
    """Trying again later may work."""


class _Broke(Unreachable):
    """The server is there, and this one request may be what it cannot cope with."""


class Refused(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(f"{cause} ({status})")
        self.status = status


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would turn a POST into a GET, and show the token to another host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Server:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = url.strip().rstrip("/"), token.strip()

    def call(self, method: str, path: str, body: Any = None, timeout: float = 15) -> Any:
        """`timeout` is for the whole call. A socket's own starts again with every byte."""
        outcome: list[Any] = []

        def run() -> None:
            try:
                outcome.append(self._call(method, path, body, timeout))
            except Exception as error:
                outcome.append(error)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join(timeout)
        if not outcome:
            raise Unreachable("timed out")
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    def _call(self, method: str, path: str, body: Any, timeout: float) -> Any:
        if not re.match("https?://", self.url) or not re.fullmatch(r"[!-~]+", self.token):
            raise Unreachable("set SCRUBJAY_URL (http://… or https://…) and SCRUBJAY_TOKEN")
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        try:
            request = urllib.request.Request(self.url + path, data, headers, method=method)
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=timeout) as reply:
                return None if reply.status == 204 else json.load(reply)
        except urllib.error.HTTPError as error:
            if 400 <= error.code < 500 and error.code not in (408, 429):
                with suppress(OSError, ValueError, LookupError, TypeError):
                    raise Refused(error.code, json.load(error)["error"]) from None
            kind = _Broke if error.code == 500 else Unreachable
            raise kind(f"the server answered {error.code}") from None
        except json.JSONDecodeError:
            raise Unreachable("the reply was not Scrubjay's") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise Unreachable(str(getattr(error, "reason", error))) from None


# The spool.


def say(text: str) -> None:
    with suppress(OSError):
        print(f"scrubjay: {text}", file=sys.stderr, flush=True)


class Spool:
    """Requests wait here, a file each, until the server has taken them.

    There are no locks to go stale. A request may be sent twice, by two runs or after a crash, so
    spool only what the server counts once. A body's `age_seconds` grows while it waits.
    """

    def __init__(self, server: Server, folder: str | None = None) -> None:
        self.server = server
        state = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA")
        # By token, so that one agent never sends what another left.
        agent = hashlib.sha256(os.fsencode(server.token)).hexdigest()[:16]
        home = os.path.expanduser("~/.local/state")  # noqa: PTH111 (pathlib raises without a home)
        self.folder = Path(folder) if folder else Path(state or home, "scrubjay", "spool", agent)

    def add(self, method: str, path: str, body: dict[str, Any]) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self.folder / f"{time.time_ns():020}-{uuid.uuid4().hex}.draft"
        with draft.open("w", encoding="ascii") as stream:
            json.dump({"method": method, "path": path, "body": body, "at": time.time()}, stream)
            stream.flush()
            os.fsync(stream.fileno())
        return draft.replace(draft.with_suffix(".json"))

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def send(self, method: str, path: str, body: dict[str, Any]) -> Any:
        """Returns the reply, or None once it has said that the request has to wait."""
        try:
            file = self.add(method, path, body)
        except OSError as error:
            say(f"cannot spool in {self.folder} ({error.strerror}), so there is only one try")
            return self.server.call(method, path, body)
        try:
            self.flush(before=file)
            reply = self.server.call(method, path, body)
        except (Unreachable, Refused) as error:
            if _hopeless(error):
                _remove(file)
                raise
            say(f"not sent: {error}. Spooled in {self.folder} for the next run, or for `flush`.")
            return None
        _remove(file)
        return reply

    def flush(self, before: Path | None = None) -> None:
        """Oldest first. Raises when all the rest have to wait longer."""
        for file in self.waiting():
            if before and file >= before:
                return
            try:
                request = json.loads(file.read_bytes())
                if "age_seconds" in request["body"]:
                    request["body"]["age_seconds"] += max(0, time.time() - request["at"])
                self.server.call(request["method"], request["path"], request["body"])
            except FileNotFoundError:
                continue  # Another run has sent it.
            except _Broke as error:
                say(f"kept {file} for later: {error}")
            except (Refused, OSError, ValueError, LookupError, TypeError) as error:
                if isinstance(error, Refused) and not _hopeless(error):
                    raise
                say(f"set {file} aside: {error}")
                with suppress(OSError):
                    file.replace(file.with_suffix(".refused"))
            else:
                _remove(file)


def _hopeless(error: Exception) -> bool:
    """A wrong token or URL can be put right; a wrong request cannot."""
    return isinstance(error, Refused) and error.status not in (401, 404, 405)


def _remove(file: Path) -> None:
    # Another run may have removed it or, on Windows, be reading it.
    with suppress(OSError):
        file.unlink()


# Blockers and heartbeats.

_DETAIL = 3500


def _short(key: str) -> str:
    return key if len(key) <= 200 else hashlib.sha256(key.encode(errors="replace")).hexdigest()


def blocker_body(
    summary: str, detail: str = "", options: Sequence[str] = (), **fields: Any
) -> dict[str, Any]:
    known = secrets_in_environment()
    # An unset variable or a long path in these must not get the whole blocker refused.
    if "scope" in fields:
        fields["scope"] = (fields["scope"] or "").strip()[:200] or None
    if fields.get("key"):
        fields["key"] = _short(fields["key"])
    return {
        # Redacted before they are cut, since half a secret is no longer recognised.
        "summary": redact(summary, known)[:2000],
        "detail": abridged(redact(detail, known).strip(), _DETAIL),
        "options": [redact(option, known)[:500] for option in options],
        "report_id": uuid.uuid4().hex,
        **fields,
    }


def wait_for(server: Server, blocker: str | dict[str, Any], seconds: float) -> Any:
    """The resolution, or None. Takes an id, or a body that may not have reached the server yet."""
    deadline, told = time.monotonic() + seconds, False
    while True:
        hold = max(0, min(25, deadline - time.monotonic()))
        try:
            if isinstance(blocker, dict):
                blocker = str(server.call("POST", "/v1/blockers", blocker)["id"])
            path = f"/v1/blockers/{quote(blocker, safe='')}?wait={hold:.1f}"
            if resolution := server.call("GET", path, timeout=hold + 15)["resolution"]:
                return resolution
        except Unreachable as error:
            if not told:
                say(f"still waiting, though the server is out of reach: {error}")
            told = True
            time.sleep(min(2, hold))
        if time.monotonic() >= deadline:
            return None


# Permission for one tool call.


def permission_body(server: Server, tool: str, arguments: Any, **fields: Any) -> dict[str, Any]:
    """No secret leaves this computer, yet a call with another secret is another call."""
    exact = json.dumps([tool, arguments, fields.get("place")], sort_keys=True).encode()
    return {
        "tool": tool,
        "input": redacted_call(arguments, secrets_in_environment()),
        "fingerprint": hmac.new(server.token.encode(), exact, "sha256").hexdigest(),
        **fields,
    }


def await_answer(server: Server, body: dict[str, Any], reply: Any, seconds: float) -> Any:
    """Goes on from the first reply to `body`. Asking again is what uses an allowance up."""
    if reply["status"] == "waiting" and seconds > 0:
        resolution = wait_for(server, reply["id"], seconds)
        if resolution and resolution["by"]:
            return server.call("POST", "/v1/permissions", body | {"wait_seconds": 0})
        if resolution:
            return reply | {"status": "withdrawn"}
    return reply


def ask_permission(server: Server, tool: str, arguments: Any, wait: float, **fields: Any) -> Any:
    """Make the call only if the reply's `status` is "allowed", and only once."""
    body = permission_body(server, tool, arguments, wait_seconds=wait, **fields)
    return await_answer(server, body, server.call("POST", "/v1/permissions", body), wait)


# Running a command.

_KEPT = 64 * 1024
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f]")


class _Relay(threading.Thread):
    """Passes one stream on as it comes, and keeps its end."""

    def __init__(self, source: IO[bytes] | None, target: int) -> None:
        super().__init__(daemon=True)
        self._source, self._out, self._tail, self._writing = source, target, bytearray(), False
        self.start()

    def run(self) -> None:
        while self._source and (chunk := os.read(self._source.fileno(), _KEPT)):
            self._writing = True
            self._tail += chunk
            del self._tail[:-_KEPT]
            with suppress(OSError):
                while chunk:
                    chunk = chunk[os.write(self._out, chunk) :]
            self._writing = False

    def drain(self) -> None:
        """Waits for a slow reader, but not for a daemon that the command left holding the pipe."""
        patience = 20
        while self.is_alive() and patience:
            self.join(0.05)
            patience -= not self._writing

    def said(self) -> str:
        """Redacted before anything more is cut, since half a secret is no longer recognised."""
        text = _ESCAPES.sub("", self._tail.decode(errors="replace"))
        return redact(re.sub(r"\r\n?", "\n", text), secrets_in_environment()).strip()


def _ends(output: str, errors: str) -> str:
    """The end of each stream. Neither can crowd the other out, and the errors come last."""
    room = _DETAIL - 100
    errors = errors[-max(room * 3 // 4, room - len(output)) :]
    output = output[len(errors) - room :]
    return f"{output}\n\nStandard error:\n{errors}" if output and errors else output or errors


def _family(root: int) -> list[int]:
    """A process and its descendants, even those that have left its group."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            fields = (stat / "stat").read_bytes().rpartition(b")")[2].split()
            parents[int(stat.name)] = int(fields[1])
    if not parents:
        with suppress(OSError):
            listed = subprocess.run(["ps", "-Ao", "pid=,ppid="], capture_output=True).stdout
            parents = {int(a): int(b) for a, b in map(bytes.split, listed.splitlines())}
    family = [root]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return family


def _wait(process: subprocess.Popen[bytes], timeout: float | None) -> int:
    """Always with a limit: without one, a signal that lands on another thread goes unnoticed."""
    while timeout is None:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(3600)
    return process.wait(timeout)


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        family = _family(process.pid)
        for number in (signal.SIGTERM, signal.SIGKILL):
            for target in (-process.pid, *family[1:]):
                with suppress(OSError):
                    os.kill(target, number)
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
    process.kill()


def run_command(command: Sequence[str], timeout: float | None) -> tuple[int, str, str]:
    """The exit code as a shell would give it, what happened in words, and the output's end."""
    if sys.platform == "win32":
        command = [shutil.which(command[0]) or command[0], *command[1:]]  # Finds .bat and .cmd.
    try:
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdout=pipe, stderr=pipe, start_new_session=True)
    except OSError as error:
        say(f"cannot run {command[0]}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126, "could not start", str(error)

    def pass_on(number: int, _: object) -> None:
        # A Windows console has already told the command.
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, number)

    numbers = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
    # One that is ignored, as under nohup, stays ignored.
    before = {
        n: signal.signal(n, pass_on) for n in numbers if signal.getsignal(n) != signal.SIG_IGN
    }
    relays = [_Relay(process.stdout, 1), _Relay(process.stderr, 2)]
    try:
        code = _wait(process, timeout)
        what = f"failed with exit code {code}" if code >= 0 else f"was ended by signal {-code}"
    except subprocess.TimeoutExpired:
        _kill_tree(process)
        code, what = 124, f"was stopped at its time limit of {timeout:g} s"
        say(f"the command {what}")
    for number, handler in before.items():
        signal.signal(number, handler)
    for relay in relays:
        relay.drain()
    return code if code >= 0 else 128 - code, what, _ends(*(relay.said() for relay in relays))


# The command line.


def duration(text: str) -> float:
    units = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
    if re.fullmatch(r"(?:\d+(?:\.\d+)?[smhdw])+|\d+(?:\.\d+)?", text):
        return sum(float(n) * units[unit] for n, unit in re.findall(r"([\d.]+)(\D?)", text))
    raise argparse.ArgumentTypeError(f'"{text}" is not a time such as 30s, 15m, 1h30m or 2d')


def _name(text: str) -> str:
    if re.fullmatch(r"\w[\w .:-]{0,99}", text):
        return text
    raise argparse.ArgumentTypeError("use up to 100 letters, digits, spaces, dots and dashes")


def _arguments(text: str) -> Any:
    with suppress(ValueError):
        if isinstance(given := json.loads(text), dict):
            return given
    raise argparse.ArgumentTypeError('give a JSON object, such as {"to": "production"}')


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    verbs = parser.add_subparsers(dest="verb", required=True)
    run = verbs.add_parser("run", help="run NAME [options] -- COMMAND: a failure is a blocker")
    beat = verbs.add_parser("beat", help="say that a job is alive")
    blocker = verbs.add_parser("blocker", help="raise a blocker and print its id")
    wait = verbs.add_parser("wait", help="print a blocker's resolution once it has one")
    resolve = verbs.add_parser("resolve", help="say that what was raised with a key is over")
    permission = verbs.add_parser("permission", help="exit with 0 only if a person allows a call")
    verbs.add_parser("flush", help="send what is spooled")
    for verb in (run, beat):
        verb.add_argument("name", type=_name)
        schedule = verb.add_mutually_exclusive_group(required=verb is beat)
        schedule.add_argument("--every", type=duration, help="silence for longer is a blocker")
        schedule.add_argument("--cron", help='when it runs, such as "30 2 * * *" or @daily')
        verb.add_argument("--time-zone", default="UTC", help="of --cron")
        verb.add_argument("--grace", type=duration, help="default: the time-out plus 5m")
    run.add_argument("--timeout", type=duration, help="then it and its children are killed")
    blocker.add_argument("summary")
    blocker.add_argument("--detail", default="")
    blocker.add_argument("--key", help="reports with one key are one blocker")
    blocker.add_argument("--wait", type=duration, help="print the resolution instead of the id")
    for verb in (run, blocker):
        verb.add_argument("--option", action="append", default=[], help="a way out; up to ten")
    permission.add_argument("tool", help="the name of what is to be called")
    permission.add_argument("--summary", help="why it is needed")
    permission.add_argument("--input", type=_arguments, default={}, help="its arguments, as JSON")
    permission.add_argument("--wait", type=duration, default=0, help="default: ask, and come back")
    permission.add_argument("--job", type=_name, help="its next success withdraws the request")
    for verb in (run, blocker, permission):
        verb.add_argument("--scope", help="use this scope's chain")
        verb.add_argument("--urgent", action="store_true", help="ignore quiet hours")
    resolve.add_argument("key")
    resolve.add_argument("--note", help="for the people who were told")
    wait.add_argument("id")
    wait.add_argument("--timeout", type=duration, default=float("inf"))

    split = words.index("--") if words[:1] == ["run"] and "--" in words else len(words)
    given = parser.parse_args(words[:split], argparse.Namespace(command=words[split + 1 :]))
    if given.verb == "run" and not given.command:
        run.error("name the command after --")
    options = getattr(given, "option", [])
    if len(options) > 10 or not all(map(str.strip, options)):
        parser.error("give at most ten options, none of them empty")
    return given


def _raise(spool: Spool, body: dict[str, Any]) -> Any:
    reply = spool.send("POST", "/v1/blockers", body)
    if (
        reply
        and reply["status"] == "open"
        and {d["status"] for d in reply["deliveries"]} == {"failed"}
    ):
        say("the blocker is stored, but it reaches nobody. Ask an admin to run `scrubjay doctor`.")
    return reply


def _beat(spool: Spool, given: argparse.Namespace, **more: bool) -> Any:
    usual = (getattr(given, "timeout", None) or 0) + 300
    body = {"every_seconds": given.every, "cron": given.cron, "time_zone": given.time_zone}
    body |= {"grace_seconds": usual if given.grace is None else given.grace, "age_seconds": 0}
    return spool.send("PUT", f"/v1/heartbeats/{quote(given.name, safe='')}", body | more)


def _run(spool: Spool, given: argparse.Namespace) -> int:
    def report(what: str, detail: str) -> None:
        fields = {"job": given.name, "scope": given.scope, "urgent": given.urgent}
        body = blocker_body(f'The job "{given.name}" {what}.', detail, given.option, **fields)
        if reply := _raise(spool, body):
            say(f"raised blocker {reply['id']} for {reply['owner']}")

    code, what, tail = run_command(given.command, given.timeout or None)
    watched = given.every is not None or given.cron is not None
    try:
        if code:
            report(what, tail)
            if watched:
                _beat(spool, given, failed=True)
        elif not watched:
            ending = {"job": given.name, "note": "The job's next run succeeded."}
            spool.send("POST", "/v1/blockers/resolve", ending)
        else:
            try:
                _beat(spool, given)
            except Refused as error:
                # Under cron nobody reads this output, and the job would go unwatched.
                report("is not being watched: its heartbeat was refused", str(error))
                raise
    except Exception as error:  # Whatever it is, the command's own exit code must get through.
        say(f"not sent: {error}")
    return code


def _await(server: Server, blocker: str | dict[str, Any], seconds: float) -> int:
    if resolution := wait_for(server, blocker, seconds):
        print(json.dumps(resolution))
        return 0
    say("not resolved in that time")
    return 124


def _permission(server: Server, given: argparse.Namespace) -> int:
    fields = {"job": given.job, "scope": given.scope or None, "urgent": given.urgent}
    fields["summary"] = given.summary and redact(given.summary, secrets_in_environment())
    try:
        reply = ask_permission(server, given.tool, given.input, given.wait, **fields)
    except (ValueError, Unreachable) as error:
        say(f"could not ask: {error}")
        return 1
    print(json.dumps(reply))
    return {"allowed": 0, "denied": 77}.get(reply["status"], 124)


def main(words: list[str]) -> int:
    """Exits with 75 when a request is spooled, 124 when time runs out and 1 when refused."""
    given = _parse(words)
    server = Server(os.environ.get("SCRUBJAY_URL", ""), os.environ.get("SCRUBJAY_TOKEN", ""))
    spool = Spool(server, os.environ.get("SCRUBJAY_SPOOL"))
    try:
        if given.verb == "run":
            if not (server.url and server.token):
                say("SCRUBJAY_URL or SCRUBJAY_TOKEN is not set, so nobody will hear of this run")
            return _run(spool, given)
        if given.verb == "beat":
            return 0 if _beat(spool, given) else 75
        if given.verb == "resolve":
            note = given.note and redact(given.note, secrets_in_environment())[:2000]
            ending = {"key": _short(given.key), "note": note}
            return 0 if spool.send("POST", "/v1/blockers/resolve", ending) else 75
        if given.verb == "wait":
            return _await(server, given.id, given.timeout)
        if given.verb == "permission":
            return _permission(server, given)
        if given.verb == "flush":
            spool.flush()
            return 75 if spool.waiting() else 0
        fields = {"key": given.key, "scope": given.scope, "urgent": given.urgent}
        body = blocker_body(given.summary, given.detail, given.option, **fields)
        reply = _raise(spool, body)
        if given.wait is not None:
            return _await(server, reply["id"] if reply else body, given.wait)
        if reply:
            print(reply["id"])
        return 0 if reply else 75
    except (Unreachable, Refused) as error:
        say(str(error))
        return 75 if isinstance(error, Unreachable) and spool.waiting() else 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
