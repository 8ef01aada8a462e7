"""Tells a repeat of one problem from a different problem, by the words of its report.

When in doubt it keeps two reports apart: a needless ping costs less than a hidden problem.
"""

import re
import unicodedata

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
    r"|stycznia|lutego|marca|kwietnia|maja|czerwca|lipca|sierpnia|września|października|listopada"
    r"|grudnia|ledna|února|března|dubna|května|června|července|srpna|září|října|listopadu|prosince)"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_UNIT = r"(?:ms|s|secs?|m|mins?|h|d|[kmgt]i?b|(?:milli)?seconds?|minutes?|hours?|days?|weeks?)"

# What says when or how often, or names one run among many.
_PASSING = re.compile(
    rf"""
      \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b
    | \b\d{{4}}-\d\d-\d\d(?:t\d[\d:.]*z?)?
    | (?<![\w.:])\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?z?(?:[ ]?[ap]m)?
        (?:[ ](?:utc|gmt|[cemp]e?[sd]?t))?\b
    | \b(?:{_WEEKDAY},?[ ])?
        (?:\d\d?(?:st|nd|rd|th|\.)?[ ]{_MONTH}|{_MONTH}\.?[ ]+\d\d?(?:st|nd|rd|th)?)\b
    | \b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b
    | \b(?:run|job|attempt|try|retry|build|task|request|req|id|pid|batch|order|ticket|line|row|page)
        [-_ #:=]{{0,3}}(?:[a-z]*\d[a-z0-9]*)\b
    | (?<=[/\\]tmp[/\\]tmp)\w{{6,}}
    | \b(?:\d[\d.,]*[ ]?(?:{_UNIT}|am|pm))+\b
    | \b\d+(?:st|nd|rd|th|x)\b
    """,
    re.VERBOSE,
)
# Numbers that say which problem it is.
_TELLING = re.compile(
    r"""
      \b(?:http|status|code|error|errno|exit|exited|signal|port|shard|replica|partition|step|node
          |server|host|client|customer|tenant|account|store|region|returned|returns|answered|with|got
          |błąd|kod|chyba|kód|klient[a]?|konto|účet|serwer)[ :=#]{1,3}[1-9]\d{0,11}
          \b(?![.:-]\d|[ ]?%|[ ](?:[a-z]+[^\Wsu]s|of)\b)
    | \b[45]\d\d(?=[ ](?:bad|unauthori|payment|forbidden|not|conflict|too|internal|service|gateway
                       |error\b|from\b))
    | (?<=[(\[])[45]\d\d(?=[)\]]) | (?<=:[ ])[45]\d\d(?=[.,;]?$) | (?<=[a-z]:)\d{2,5}\b
    | \b\d{1,3}(?:\.\d{1,3}){3}\b
    | \b(?:ora|err|e|sqlstate)[- ]?\d[0-9a-z]{2,4}\b
    | (?<![^\W_])[^\W\d_]+(?:[-_]?\d{1,2}[a-z]{0,6}|\d{3})(?![^\W_]|[-:.]\d)
    """,
    re.VERBOSE,
)


def fingerprint(report: str) -> str:
    """Equal for reports that differ only in times, ids and counts."""
    text = _PASSING.sub(" ", unicodedata.normalize("NFKC", report).casefold().strip())
    telling = [match.group() for match in _TELLING.finditer(text)]
    # Scripts without spaces run words and numbers together, so there only the digits go.
    tokens = (t if t.isascii() else re.sub(r"\d", "", t) for t in re.findall(r"[^\W_]+", text))
    # "1 row" and "2 rows" are the same problem.
    words = [token.removesuffix("s") for token in tokens if token.isalpha()]
    return " ".join(words + telling) or report
