""" "Last week" and the like, as spans of time."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from scrubjay_bot.text.words import fold

_LAST = r"(?:last|previous|(?:zeszl|ubiegl|poprzedni|minul)\w{0,3})"
_THIS = r"(?:this|tym|ten|tego|tento|tenhle|tomto)"
_WEEK = r"(?:week|tydzien|tygodni[ua]|tyden|tydnu)"
_MONTH = r"(?:month|miesiac[ua]?|mesici?)"
_PHRASE = re.compile(
    r"\b(?:(?:in|during|from|over|w|z|v|za) )?(?:the )?(?:"
    r"(?P<today>today|dzis|dzisiaj|dnes|dneska)|(?P<yesterday>yesterday|wczoraj|vcera)"
    rf"|(?P<last_week>{_LAST} {_WEEK})|(?P<this_week>{_THIS} {_WEEK})"
    rf"|(?P<last_month>{_LAST} {_MONTH})|(?P<this_month>{_THIS} {_MONTH})"
    r"|(?:last|past|ostatni\w*|posledni\w*) (?P<days>\d{1,3}) (?:days|dni|dniach|dnu|dnech)"
    r")\b(?:['’]s)?"
)
# "I lost my laptop yesterday, what now?" and "Can I leave early today?" are about no period.
_ASKS = re.compile(
    r"\W*(?:what|who|which|when|where|why|how|did|was|were|has|have|any\w*"
    r"|co|kto|czy|jak\w*|kiedy|gdzie|ile|dlaczego|kdo|kdy|kde|kolik|proc|[ona]+ czym|o cem)\b"
)
_LOOKS_AHEAD = re.compile(
    r"\b(?:can|could|should|may|must|will|do|does|is|are|if|moge|mozna|mam|jesli|muzu|mohu|kdyz)\b"
)
_DID = re.compile(r"\bdid\b.*")


@dataclass(frozen=True)
class Period:
    since: datetime
    until: datetime
    phrase: str
    """As it was asked, folded."""


def take_period(text: str, now: datetime) -> tuple[str, Period | None]:
    """The period that a question asks about, and the question without it."""
    folded = "".join(fold(letter)[:1] or " " for letter in text)
    for found in _PHRASE.finditer(folded):
        clause = re.split(r"[,.;!?]", folded[: found.start()])[-1]
        if not folded[: found.start()].strip():
            clause = folded[found.end() :]
        if _ASKS.match(clause) and not _LOOKS_AHEAD.search(_DID.sub("", clause)):
            rest = text[: found.start()].rstrip() + text[found.end() :]
            return rest.lstrip(", "), Period(*_span(found, now), found[0])
    return text, None


def _span(found: re.Match[str], now: datetime) -> tuple[datetime, datetime]:
    day = timedelta(days=1)
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    monday, first = today - today.weekday() * day, today.replace(day=1)
    return {
        "today": (today, today + day),
        "yesterday": (today - day, today),
        "this_week": (monday, today + day),
        "last_week": (monday - 7 * day, monday),
        "this_month": (first, today + day),
        "last_month": ((first - day).replace(day=1), first),
        "days": (today - int(found["days"] or 0) * day, today + day),
    }[found.lastgroup or "days"]
