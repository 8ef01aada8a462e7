"""Commands that start things."""

import signal
import sys
from contextlib import suppress
from enum import StrEnum

import typer

from scrubjay_bot.cli.common import remark, tell
from scrubjay_bot.runtime.logins import reach_database
from scrubjay_bot.runtime.logs import start_logging
from scrubjay_bot.settings import Settings, SetupError, load_settings

commands = typer.Typer()


class Service(StrEnum):
    API = "api"
    SLACK = "slack"
    DISCORD = "discord"


def _begin() -> Settings:
    settings = load_settings()
    start_logging(settings)
    # Also where a shell started us in the background with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    return settings


@commands.command()
def run() -> None:
    """`up` if a chat platform has tokens, else `sample`."""
    (up if load_settings().platforms else sample)()


@commands.command()
def up() -> None:
    """Run everything in the foreground, until Ctrl-C."""
    from scrubjay_bot.runtime.up import running, wait_until_ready

    settings = _begin()
    with suppress(KeyboardInterrupt), running(settings):
        wait_until_ready(settings)
        chat = " and ".join(settings.platforms) or "none (no tokens are set)"
        remark(f"Scrubjay is ready at {settings.local_url}. Chat: {chat}.")
        remark(f"Data and logs are in {settings.home}. Ctrl-C stops it.")
        while True:
            signal.pause()


@commands.command()
def sample() -> None:
    """Try Scrubjay in the terminal, on a fictional team kept apart from your own data."""
    from scrubjay_bot.runtime.sample import run_sample

    with suppress(KeyboardInterrupt):
        run_sample(_begin())


@commands.command()
def serve(service: Service) -> None:
    """Run one service, for a supervisor of your own."""
    from scrubjay_bot.runtime.services import serve_api, serve_chat

    settings = _begin()
    with suppress(KeyboardInterrupt):
        if service is Service.API:
            serve_api(settings)
        else:
            serve_chat(settings, service.value)


@commands.command()
def migrate() -> None:
    """Bring the database up to date. `up` does this by itself."""
    with reach_database(load_settings()) as logins:
        if logins.secret is None:
            raise SetupError("Migrating needs the database owner's URL.")
        logins.migrate()
    tell("The database is up to date.")


@commands.command()
def models() -> None:
    """Download and convert the models. `up` does this by itself."""
    from scrubjay_bot.models import ModelError, Models
    from scrubjay_bot.wording.stuck_classifiers import shortfall

    chosen = Models(load_settings())
    if lost := shortfall(chosen):
        print(f"scrubjay: {lost.text} {lost.fix}", file=sys.stderr)
    try:
        chosen.prepare()
    except ModelError as error:
        sys.exit(f"scrubjay: {error}")
