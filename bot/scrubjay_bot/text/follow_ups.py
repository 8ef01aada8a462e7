"""Turns "and for contractors?" into a whole question, using the one before it."""

import re
from collections.abc import Collection
from datetime import datetime

from scrubjay_bot.text.periods import take_period
from scrubjay_bot.text.terms import content_words, spelt_words
from scrubjay_bot.text.words import fold

_CONTINUES = re.compile(
    r"(?:(?:ok|okay|so)\W+)?(?:(?:and |but )?(?:what|how) about|and|but|a (?:co|jak) (?:z|ze|s|se)"
    r"|a co(?= (?:dla|pro|w|v) )|a(?=.*\?)|oraz)\b\W*",
    re.IGNORECASE,
)
_PREPOSITION = re.compile(r"(?:for|in|on|at|to|with|dla|pro|w|we|v|ve|na|u) ", re.IGNORECASE)
_ASKS = re.compile(
    r"(?:wh\w+|how|is|are|do|does|did|can|should|co|kto|czy|jak\w*|kiedy|gdzie|ile|dlaczego"
    r"|kdo|kdy|kde|kolik|proc)\b"
)
_FORBIDS = re.compile(r"do not\b")
# Not the "it" of "is it ok to…", nor the "this" of "this year".
_PRONOUN = re.compile(
    r"\b(?:(?P<person>she|he|him|her|his)|(?P<party>they|them|their)|its"
    r"|it(?! (?:\w+ )?(?:to|if|that)\b)|(?:that|this|those|there|to)(?=\W*$| one\b)"
    r"|tego|tym|toho|tom)\b",
    re.IGNORECASE,
)
_POSSESSIVES = {"her", "his", "their", "its"}
_TOKEN = re.compile(r"[^\W_]+(?:[-_/][^\W_]+)*(?:['’]s\b)?")
_SHORT = 4


def asks(text: str) -> bool:
    """Whether it is put as a question, with a question mark or without."""
    text = re.sub(r"https?://\S+", "", text).strip()
    return "?" in text or bool(_ASKS.match(fold(text)) and not _FORBIDS.match(text.lower()))


def continues(text: str) -> bool:
    """As "and for contractors" does."""
    return bool(_CONTINUES.match(text)) and 0 < len(content_words(text)) <= _SHORT


def leans_on_earlier(text: str) -> bool:
    return len(content_words(text)) <= _SHORT and bool(continues(text) or _PRONOUN.search(text))


def speaks_of_someone(text: str) -> bool:
    """By "he" or "she", who may be whoever the last answer named."""
    pronoun = _PRONOUN.search(text)
    return bool(pronoun and pronoun["person"]) and len(content_words(text)) <= _SHORT


def complete(
    text: str, previous: str, names: Collection[str], now: datetime, person: str = ""
) -> tuple[str, str]:
    """The question as it would be asked alone, and the words that narrow the previous one.

    `names` are the folded words of both that name something. `person` is who "she" is, if known.
    """
    if not previous or len(content_words(text)) > _SHORT:
        return text, ""
    opening = _CONTINUES.match(text)
    rest = text[opening.end() :] if opening else text
    old, new = _named(previous, names), _named(rest, names)
    subject = " ".join(spelt_words(previous))
    if (pronoun := _PRONOUN.search(rest)) and not (new and pronoun["person"]):
        if pronoun["person"] or pronoun["party"]:
            subject = (pronoun["person"] and person) or " ".join(map(_bare, old)) or subject
        owns = pronoun[0].lower() in _POSSESSIVES and content_words(rest[pronoun.end() :])
        return rest[: pronoun.start()] + subject + "'s" * bool(owns) + rest[pronoun.end() :], ""
    if _ASKS.match(fold(rest)):
        return (rest if content_words(rest) else f"{rest.rstrip('?!. ')} {subject}?"), ""
    if not (opening or _PREPOSITION.match(rest)):
        return text, ""
    detail = rest.rstrip("?!. ")
    if take_period(f"what {detail}", now)[1]:
        return f"{take_period(previous, now)[0].rstrip('?!. ')} {detail}?", ""
    if old and new and old != new:
        return _renamed(previous, old, " ".join(map(_bare, new))), ""
    return f"{_without_like_phrase(previous.rstrip('?!. '), detail)} {detail}?", detail


def _named(text: str, names: Collection[str]) -> list[str]:
    return [
        token for token in _TOKEN.findall(text) if any(w in names for w in content_words(token))
    ]


def _bare(token: str) -> str:
    return re.sub(r"['’]s$", "", token)


def _renamed(question: str, old: list[str], new: str) -> str:
    """With the new name in the place of the last of the old ones, and the others gone."""

    def swap(token: re.Match[str]) -> str:
        if token[0] == old[-1]:
            return new + token[0].removeprefix(_bare(token[0]))
        return "" if token[0] in old else token[0]

    return " ".join(_TOKEN.sub(swap, question).split())


def _without_like_phrase(question: str, detail: str) -> str:
    """ "For interns" takes the place of a closing "for staff"."""
    if preposition := _PREPOSITION.match(detail):
        head, found, tail = question.rpartition(f" {preposition[0]}")
        if found and len(content_words(tail)) <= _SHORT // 2:
            return head
    return question
