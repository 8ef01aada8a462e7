"""The doctor's look at what lies outside the database's rows: logins, models and chat tokens."""

from collections.abc import Callable, Iterator

from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.monitoring import remedies
from scrubjay_bot.monitoring.doctor import Diagnosis
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_bot.wording.stuck_classifiers import shortfall
from scrubjay_storage import schema
from scrubjay_storage.errors import Unavailable, Unfit
from scrubjay_storage.schema import Login


def diagnose(settings: Settings, logins: Logins) -> Iterator[Diagnosis]:
    yield from _logins(logins)
    models = Models(settings)
    yield _models(settings, models)
    if lost := shortfall(models):
        yield Diagnosis("note", lost.text, lost.fix)
    for platform in settings.platforms:
        yield from _platform(settings, platform, _slack if platform == "slack" else _discord)


def _logins(logins: Logins) -> Iterator[Diagnosis]:
    if logins.secret is None:
        yield Diagnosis(
            "note", "Only this login was checked.", "Give the owner's URL to check all."
        )
        return
    faults = []
    for login in Login:
        try:
            schema.verify(logins.url(login), login)
        except (Unavailable, Unfit) as error:
            fix = f"Run {remedies.migrate()}, after ALTER ROLE {login} NOSUPERUSER NOBYPASSRLS."
            faults.append(Diagnosis("fault", " ".join(str(error).split()), fix))
    yield from faults or [
        Diagnosis("ok", "Every login connects, and is bound by row-level security.")
    ]


def _models(settings: Settings, models: Models) -> Diagnosis:
    if missing := models.missing():
        text = f"These models are not in {settings.cache}: {', '.join(missing)}."
        return Diagnosis("fault", text, f"{remedies.models()}.")
    try:
        models.load()
    except ModelError as error:
        return Diagnosis("fault", str(error), f"{remedies.models(settings.cache / 'models')}.")
    return Diagnosis("ok", "The models load.")


def _platform(
    settings: Settings, name: str, check: Callable[[Settings], list[Diagnosis]]
) -> list[Diagnosis]:
    try:
        return [Diagnosis("ok", f"The {name} tokens work."), *check(settings)]
    except SetupError as error:
        return [Diagnosis("fault", f"The {name} app is not set up right.", str(error))]
    except DeliveryError as error:
        return [Diagnosis("fault", f"{error}.", f"Check that this machine can reach {name}.")]


def _slack(settings: Settings) -> list[Diagnosis]:
    from scrubjay_bot.chat.slack import tokens

    tokens.check_both(settings)
    return []


def _discord(settings: Settings) -> list[Diagnosis]:
    from scrubjay_bot.chat.discord import setup

    if not setup.examine(settings):
        fix = "To capture channels, switch it on at the app's Bot page."
        return [Diagnosis("note", "Discord's Message Content Intent is off.", fix)]
    return []
