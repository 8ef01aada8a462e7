"""Connects Claude Code on this computer to Scrubjay, and imports its past conversations."""

from __future__ import annotations

import argparse
import getpass
import io
import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

from ..client import Refused, Server, Unreachable, say
from . import history, install


def main(words: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A project's name may not fit the code page.
    given = _parser().parse_args(words)
    try:
        return _connect(given) if given.verb == "connect" else _import(given)
    except Unreachable as error:
        say(f"the server is out of reach: {error}. Run this again; nothing is done twice.")
        return 75
    except (Refused, OSError, ValueError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("stopped. Run this again to go on.")
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    connect = verbs.add_parser("connect", help="install the plugin; asks for the agent's token")
    connect.add_argument("url", type=_url, help="such as https://scrubjay.example.com")
    past = verbs.add_parser("import", help="import past conversations")
    past.add_argument("paths", nargs="*", type=Path, help="default: all of Claude Code's history")
    past.add_argument(
        "--scope",
        action="append",
        default=[],
        type=_pair,
        metavar="PROJECT=SCOPE",
        help="default: the project's own choice, else your private scope",
    )
    past.add_argument("--dry-run", action="store_true", help="only list what would go where")
    return parser


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise argparse.ArgumentTypeError(f'"{text}" is not an address such as https://example.com')
    return text


def _pair(text: str) -> tuple[str, str]:
    project, _, scope = text.rpartition("=")
    if not (project and scope):
        raise argparse.ArgumentTypeError(f'"{text}" is not like shop=project/shop')
    return project, scope


def _connect(given: argparse.Namespace) -> int:
    token = os.environ.get("SCRUBJAY_TOKEN") or _ask_for_token()
    if not re.fullmatch(r"\s*[!-~]+\s*", token):
        raise ValueError("that is no token; type it, pipe it in or set SCRUBJAY_TOKEN")
    parts = urlsplit(given.url)
    if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
        say("without https, the token and your conversations cross the network unencrypted")
    if os.environ.get("SCRUBJAY_TOKEN"):
        say("using the token in SCRUBJAY_TOKEN; unset that to be asked for another")
    install.connect(Server(given.url, token))
    print("Connected. New Claude Code sessions use the team's memory and are recorded.")
    print(f"To bring in past conversations: {Path(sys.executable).stem} {sys.argv[0]} import")
    return 0


def _ask_for_token() -> str:
    if sys.stdin.isatty():
        return getpass.getpass("The agent's token: ")
    # Git Bash's terminal is a pipe too, and PowerShell starts what it pipes with a byte order mark.
    print("The agent's token:", file=sys.stderr, flush=True)
    return sys.stdin.buffer.readline().decode("utf-8-sig", "replace")


def _import(given: argparse.Namespace) -> int:
    transcripts = history.find(given.paths, dict(given.scope))
    if not transcripts:
        raise ValueError("found no Claude Code conversations to import")
    history.describe(transcripts)
    if given.dry_run:
        return 0
    url, token = os.environ.get("SCRUBJAY_URL"), os.environ.get("SCRUBJAY_TOKEN")
    if url and not token:
        raise ValueError("SCRUBJAY_URL is set, so set SCRUBJAY_TOKEN too")
    server = Server(url, token) if url and token else install.remembered()
    if not server:
        raise ValueError("run `connect` first, or set SCRUBJAY_URL and SCRUBJAY_TOKEN")
    return 0 if history.send(server, transcripts) else 1
