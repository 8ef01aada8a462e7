"""The doctor's look at what lies outside the database's rows: logins, models and chat tokens."""

from collections.abc import Callable, Iterator

from scrubjay_bot.actions import remedies
from scrubjay_bot.actions.courier import DeliveryError
from scrubjay_bot.actions.examining import Finding
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_storage import schema
from scrubjay_storage.errors import Unavailable, Unfit
from scrubjay_storage.schema import Login


def diagnose(settings: Settings, logins: Logins) -> Iterator[Finding]:
    yield from _logins(logins)
    yield _models(settings)
    for platform in settings.platforms:
        yield from _platform(settings, platform, _slack if platform == "slack" else _discord)


def _logins(logins: Logins) -> Iterator[Finding]:
    if logins.secret is None:
        yield Finding("note", "Only this login was checked.", "Give the owner's URL to check all.")
        return
    faults = []
    for login in Login:
        try:
            schema.verify(logins.url(login), login)
        except (Unavailable, Unfit) as error:
            fix = f"Run {remedies.migrate()}, after ALTER ROLE {login} NOSUPERUSER NOBYPASSRLS."
            faults.append(Finding("fault", " ".join(str(error).split()), fix))
    yield from faults or [
        Finding("ok", "Every login connects, and is bound by row-level security.")
    ]


def _models(settings: Settings) -> Finding:
    models = Models(settings)
    if missing := models.missing():
        text = f"These models are not in {settings.cache}: {', '.join(missing)}."
        return Finding("fault", text, f"{remedies.models()}.")
    try:
        models.load()
    except ModelError as error:
        return Finding("fault", str(error), f"{remedies.models(settings.cache / 'models')}.")
    return Finding("ok", "The models load.")


def _platform(
    settings: Settings, name: str, check: Callable[[Settings], list[Finding]]
) -> list[Finding]:
    try:
        return [Finding("ok", f"The {name} tokens work."), *check(settings)]
    except SetupError as error:
        return [Finding("fault", f"The {name} app is not set up right.", str(error))]
    except DeliveryError as error:
        return [Finding("fault", f"{error}.", f"Check that this machine can reach {name}.")]


def _slack(settings: Settings) -> list[Finding]:
    from scrubjay_bot.chat.slack import tokens

    tokens.check_both(settings)
    return []


def _discord(settings: Settings) -> list[Finding]:
    from scrubjay_bot.chat.discord import setup

    if not setup.examine(settings):
        fix = "To capture channels, switch it on at the app's Bot page."
        return [Finding("note", "Discord's Message Content Intent is off.", fix)]
    return []
