"""The bot's own words to someone who asks, in English, Polish and Czech."""

import tomllib
from datetime import datetime
from functools import cache
from importlib.resources import files

from scrubjay_bot.answer import Language


@cache
def catalogue() -> dict[str, dict[str, str]]:
    return tomllib.loads(
        files("scrubjay_bot").joinpath("translations.toml").read_text(encoding="utf-8")
    )


def say(key: str, language: Language = "en", **values: object) -> str:
    return catalogue()[key][language].format(**values)


def day(moment: datetime, language: Language = "en") -> str:
    month = say("months", language).split()[moment.month - 1]
    return say("day", language, day=moment.day, month=month, year=moment.year)
