"""Reads amounts, times and dates, so that "€900" and "nine hundred euros" are the same."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

Quantity = tuple[str, str]
"""A kind, such as a currency or a weekday, and its value."""


def _numbered(first: int, step: int, *languages: str) -> dict[str, int]:
    return {
        word: first + step * index
        for language in languages
        for index, forms in enumerate(language.split())
        for word in forms.split("/")
    }


_NUMBERS = (
    _numbered(
        0,
        1,
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
        " fifteen sixteen seventeen eighteen nineteen",
        "zero first second third fourth fifth sixth seventh eighth ninth tenth",
        "zero jeden/jedna/jedno dwa/dwie/dwoch trzy/trzech cztery/czterech piec/pieciu szesc siedem"
        " osiem dziewiec dziesiec jedenascie dwanascie trzynascie czternascie pietnascie",
        "nula jeden dva/dve/dvou tri ctyri pet/peti sest sedm osm devet deset jedenact dvanact"
        " trinact ctrnact patnact",
    )
    | _numbered(
        20,
        10,
        "twenty thirty forty fifty sixty seventy eighty ninety",
        "dwadziescia trzydziesci czterdziesci piecdziesiat szescdziesiat siedemdziesiat"
        " osiemdziesiat dziewiecdziesiat",
        "dvacet tricet ctyricet padesat sedesat sedmdesat osmdesat devadesat",
    )
    | _numbered(
        100,
        100,
        "sto dwiescie trzysta czterysta piecset szescset siedemset osiemset dziewiecset",
    )
)
_SCALES = (
    _numbered(100, 0, "hundred set sta ste")
    | _numbered(1000, 0, "thousand k tys tysiac tysiace tysiecy tis tisic tisice")
    | _numbered(10**6, 0, "million mln milion miliony milionow milionu")
)
_WEEKDAYS = (
    "mondays?|poniedzial(ek|k.)|pondeli",
    "tuesdays?|wtor(ek|k.)|utery",
    "wednesdays?|srod[aey]|stred[auy]",
    "thursdays?|czwart(ek|k.)|ctvrt(ek|k.)",
    "fridays?|piat(ek|k.)|pat(ek|k.)",
    "saturdays?|sobot[aeuy]",
    "sundays?|niedziel[aei]|nedel[ei]",
)
_MONTHS = (
    "jan(uary)?|stycz(en|ni.)|led(en|n.)",
    "feb(ruary)?|lut(y|ego|ym)|unor.?",
    "march|mar(zec|c[au])|brez(en|n.)",
    "apr(il)?|kwie(cien|tni.)|dub(en|n.)",
    "may|maj[au]?|kvet(en|n.)",
    "june?|czerw(iec|c.)|cerv(en|n[au])",
    "july?|lip(iec|c.)|cervenc.|cervenec",
    "aug(ust)?|sierp(ien|ni.)|srp(en|n.)",
    "sept?|september|wrze(sien|sni.)|zari",
    "oct(ober)?|pazdziernik.?|rij(en|n.)",
    "nov(ember)?|listopad.?|listopadzie",
    "dec(ember)?|grud(zien|ni.)|prosin(ec|c.)",
)
_CURRENCIES = {
    "EUR": "€|eur|euros?|eura",
    "USD": r"\$|usd|dollars?|dolar(y|ow|u)?",
    "GBP": "£|gbp|pounds?",
    "PLN": "zl|pln|zlot(y|e|ych)",
    "CZK": "kc|czk|korun.?",
}
# Each unit as a number of the smallest that it converts to exactly.
_PERIODS = {
    ("minutes", 1): "minutes?|mins?|minut.?",
    ("minutes", 60): "hours?|hourly|h|godzin[aey]?|hodin.?",
    ("minutes", 1440): "days?|daily|dni|dzien|dnia|dzienn.+|codziennie|den|dn[yue]|denn[ie]",
    ("minutes", 10080): "weeks?|weekly|tydzien|tygodni.*|tyden|tydn.+|tydenni",
    ("minutes", 20160): "fortnight(ly)?",
    ("months", 1): "months?|monthly|miesiac.?|miesiecy|miesieczn.+|mesic.?|mesicn.",
    ("months", 3): "quarters?|quarterly|kwartal.*|ctvrtlet.+",
    ("months", 12): "years?|yearly|annual(ly)?|rok[uy]?|lata?|roczn.+|rocn.",
}
_BOUNDS = {
    ("bound", "lower"): "over|above|more|least|powyzej|ponad|najmniej|alespon|nejmene",
    ("bound", "upper"): "under|below|less|fewer|most|ponizej|najwyzej|nejvyse",
    ("order", "before"): "before|przed|pred",
    ("order", "after"): "after|po",
}
_NAMED = [
    *((re.compile(forms), bound) for bound, forms in _BOUNDS.items()),
    *((re.compile(forms), ("weekday", str(n))) for n, forms in enumerate(_WEEKDAYS, 1)),
    *((re.compile(forms), ("month", str(n))) for n, forms in enumerate(_MONTHS, 1)),
    *((re.compile(forms), ("currency", code)) for code, forms in _CURRENCIES.items()),
]
_UNITS = [(re.compile(forms), unit) for unit, forms in _PERIODS.items()]
_CURRENCY = re.compile("|".join(_CURRENCIES.values()))
_YEAR = re.compile(r"(?:19|20)\d\d")
_PERCENT = re.compile("%|percent|procent.?")
_DATE = re.compile(r"(?P<y>\d{4})-(?P<m>\d\d)-(?P<d>\d\d)")
_DOTTED_DATE = re.compile(r"(?P<d>\d\d?)\.(?P<m>\d\d?)\.(?P<y>\d{4})")
_CLOCK = re.compile(r"(\d\d?)(?:[:.](\d\d))?")
_VERSION = re.compile(r"\d+(?:\.\d+)+")
_DIGITS = re.compile(r"-?\d{1,20}(?:[.,]\d{1,6})?", re.ASCII)
_THOUSANDS = re.compile(r"(?<=\d)[ ,.](?=\d{3}(?!\d))")


def read(words: Sequence[str], at: int) -> tuple[list[Quantity], int]:
    """The quantities that start at a folded word, and how many words they take."""
    word, following = words[at], words[at + 1] if at + 1 < len(words) else ""
    if date := _DATE.fullmatch(word) or _DOTTED_DATE.fullmatch(word):
        day, month = str(int(date["d"])), str(int(date["m"]))
        return [("year", date["y"]), ("month", month), ("number", day)], 1
    halves = following in ("am", "pm")
    if (clock := _CLOCK.fullmatch(word)) and (halves or ":" in word):
        hour = int(clock[1]) % 12 + 12 * (following == "pm") if halves else int(clock[1])
        return [("time", f"{hour}:{clock[2] or '00'}")], 1 + halves
    amount, end = _amount(words, at)
    if amount is None:
        if _VERSION.fullmatch(word):
            return [("number", word)], 1
        named = _named(word)
        return ([named], 1) if named else ([], 0)
    following = words[end] if end < len(words) else ""
    if unit := _unit(following):
        return [("period", f"{(amount * unit[1]).normalize():f} {unit[0]}")], end + 1 - at
    value = f"{amount.normalize():f}"
    if _PERCENT.fullmatch(following):
        return [("percent", value)], end + 1 - at
    if end == at + 1 and not any(map(_CURRENCY.fullmatch, words[max(at - 1, 0) : at + 2])):
        if _YEAR.fullmatch(word):
            return [("year", word)], 1
        if _VERSION.fullmatch(word) and not _THOUSANDS.search(word):
            # Python 3.10 is not Python 3.1.
            return [("number", word)], 1
    return [("number", value)], end - at


@lru_cache(maxsize=20_000)
def _named(word: str) -> Quantity | None:
    if unit := _unit(word):
        return "period", f"{unit[1]} {unit[0]}"
    return next((quantity for forms, quantity in _NAMED if forms.fullmatch(word)), None)


def _unit(word: str) -> tuple[str, int] | None:
    return next((unit for forms, unit in _UNITS if forms.fullmatch(word)), None)


def _amount(words: Sequence[str], at: int) -> tuple[Decimal | None, int]:
    digits = words[at] if words[at].startswith("0") else _THOUSANDS.sub("", words[at])
    if _DIGITS.fullmatch(digits):
        part = Decimal(digits.replace(",", "."))
    elif words[at] in _NUMBERS:
        part = Decimal(_NUMBERS[words[at]])
    else:
        return None, at
    total, end = Decimal(0), at + 1
    for word in words[end : end + 8]:
        if _SCALES.get(word) == 100:
            part *= 100
        elif word in _SCALES:
            total, part = total + part * _SCALES[word], Decimal(0)
        elif word in _NUMBERS and words[end - 1].isalpha() and (total or part >= 20):
            part += _NUMBERS[word]
        elif word != "and" or words[end - 1] not in _SCALES:
            break
        end += 1
    return total + part, end
