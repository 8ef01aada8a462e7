"""Reads what an operator typed, or says what is wrong with it."""

import re
import unicodedata
from datetime import datetime, timedelta
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from scrubjay_storage.errors import Invalid

_NAME = re.compile(r"\w(?:[\w .'@-]{0,62}[\w.])?")
_SCOPE = re.compile(r"system|(team|client|project)/\w[\w.-]{0,63}")
_ADDRESSES = {
    "slack": (r"[UW][A-Z0-9_]{1,30}", "a Slack member ID such as U024BE7LH"),
    "discord": (r"[0-9]{1,20}", "a Discord user ID, which is all digits"),
    "email": (r"[^\s@<>,;\"]{1,64}@[^\s@<>,;\"]{1,255}", "one email address"),
    "webhook": (r"https?://\S{1,2000}", "an http or https URL"),
    "apprise": (r"\w+://\S{1,2000}", "an Apprise URL such as ntfy://topic"),
}
_CHANNEL = re.compile(r"(slack)#([CG][A-Z0-9]{1,30})|(discord)#([0-9]{1,20})")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def name(text: str) -> str:
    text = unicodedata.normalize("NFC", text.strip())
    if not _NAME.fullmatch(text):
        raise Invalid(
            f'"{text}" cannot be a name. Use up to 64 letters, digits, spaces, dots and dashes.'
        )
    return text


def handle(text: str) -> str:
    """A name that is easy to type, made from whatever a platform calls someone."""
    return re.sub(r"[^\w.]+", "-", text.lower())[:50].strip("-.") or "person"


def scope(text: str) -> str:
    name = unicodedata.normalize("NFC", text.strip().lower())
    return "system" if name == "everyone" else name


def new_scope(text: str) -> str:
    if not _SCOPE.fullmatch(scope(text)):
        raise Invalid(
            f'"{text}" cannot be a scope. Use team/NAME, client/NAME or project/NAME, '
            "with letters, digits, dots and dashes in NAME."
        )
    return scope(text)


def address(route: str, text: str) -> str:
    text = text.strip()
    if route in _ADDRESSES:
        pattern, expected = _ADDRESSES[route]
        if not re.fullmatch(pattern, text) or (route == "webhook" and not _has_host(text)):
            raise Invalid(f"--{route} needs {expected}.")
    if route == "apprise":
        from apprise import Apprise

        if Apprise.instantiate(text) is None:
            raise Invalid("Apprise does not understand that URL. Check its scheme and its parts.")
    return text


def _has_host(url: str) -> bool:
    try:
        return bool(urlsplit(url).hostname) and urlsplit(url).port != 0
    except ValueError:
        return False


def channel(text: str) -> tuple[str, str]:
    if not (match := _CHANNEL.fullmatch(text.strip())):
        raise Invalid(f'"{text}" is not a channel. Write slack#C024BE91L or discord#1234567890.')
    platform, channel_id = filter(None, match.groups())
    return platform, channel_id


def duration(text: str, most_days: int = 30) -> timedelta:
    written = text.strip().lower()
    if re.fullmatch(r"(?:[0-9]{1,6}[smhdw]){1,4}", written):
        seconds = sum(int(n) * _UNITS[unit] for n, unit in re.findall(r"(\d+)(\w)", written))
        if 0 < seconds <= most_days * 86400:
            return timedelta(seconds=seconds)
    raise Invalid(
        f'"{text}" is not a time from 1s to {most_days}d. Write it like 30s, 15m, 1h30m, 2d or 1w.'
    )


def moment(text: str, zone: str | None) -> datetime:
    """Read in `zone`, or else UTC, unless it has an offset."""
    try:
        read = datetime.fromisoformat(text.strip())
    except ValueError:
        raise Invalid(
            f'"{text}" is not a date. Write it like 2027-01-04 or 2027-01-04T09:00.'
        ) from None
    if not 1970 <= read.year <= 2200:
        raise Invalid(f"{text} is too far ahead or too long ago.")
    return read if read.tzinfo else read.replace(tzinfo=ZoneInfo(zone or "UTC"))


def time_zone(text: str) -> str:
    if text not in available_timezones():
        raise Invalid(f'"{text}" is not a time zone. Write it like Europe/Warsaw or UTC.')
    return text
