"""Tells English questions from statements, and makes a statement of a question and its answer."""

import re

from scrubjay_bot.text.courtesies import strip_courtesies
from scrubjay_bot.text.sentences import clauses
from scrubjay_bot.text.terms import content_words
from scrubjay_bot.text.words import WORD

_WH = r"(?:what|who|when|where|which|why|how(?: much| many| long| often)?)"
_AUXILIARY = r"(?:am|is|are|was|were|do|does|did|can|could|will|would|should|may|must|has|have)"
_POLAR = re.compile(rf"({_AUXILIARY}) (\w+) (.*)", re.IGNORECASE)
_FORMS = {
    rf"{_WH} (is|are|was|were) (.*)": "{1} {0} {answer}.",
    r"who (.*)": "{answer} {0}.",
    rf"{_WH} (.*?)\b(?:do|does|did) (.*)": "{1} {answer} {0}.",
}


def asks(sentence: str) -> bool:
    """In chat, the question mark is often left out."""
    if sentence.endswith((".", "!")):
        return False
    return "?" in sentence or bool(re.match(rf"{_WH}\b", strip_courtesies(sentence)[0], re.I))


def is_polar(question: str) -> bool:
    """Whether yes or no would answer it."""
    return bool(_POLAR.match(_asked(question)))


def statement(question: str, answer: str) -> str:
    """Rough grammar will do, since only a model reads it."""
    asked = _asked(question)
    if polar := _POLAR.match(asked):
        return f"{polar[2]} {polar[1].lower()} {polar[3]}."
    if len(content_words(asked)) == len(WORD.findall(asked)):
        return f"The {asked} is {answer}."
    for form, said in _FORMS.items():
        if found := re.match(form, asked, re.IGNORECASE):
            return said.format(*found.groups(), answer=answer)
    return f"{asked}? {answer}."


def _asked(question: str) -> str:
    last = (clauses(question) or [""])[-1].rstrip("?!. ")
    return re.sub(r"\b(what|who|where|when)['’]?s\b", r"\1 is", last, flags=re.IGNORECASE)
