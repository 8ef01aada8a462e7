"""Which language a text is in: for search one of three, with or without diacritics, and for a
reply any."""

import re
from functools import cache
from typing import TYPE_CHECKING

from scrubjay_bot.answer import LONGEST_QUESTION, Language
from scrubjay_bot.text.function_words import CZECH, ELSEWHERE, ENGLISH, POLISH
from scrubjay_bot.text.words import WORD, fold
from scrubjay_bot.translations import languages

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_COURTESIES: dict[Language, str] = {
    "en": "hi hello hey thanks thank morning",
    "pl": "czesc hej witam siema dzien dzieki dziekuje prosze",
    "cs": "ahoj cau zdravim den diky dekuji dekuju prosim",
}
# Function words of Polish or Czech that English uses too.
_ALSO_ENGLISH = {"go", "pod", "pro", "take", "ten", "u"}
_FUNCTION_WORDS: dict[Language, frozenset[str]] = {
    "en": ENGLISH | _ALSO_ENGLISH,
    "pl": POLISH,
    "cs": CZECH,
}
_COMMON = {
    language: frozenset([*map(fold, words), *_COURTESIES[language].split()])
    for language, words in _FUNCTION_WORDS.items()
}
_SLAVIC = r"uj[eiu]$|[^s]ych$|[a-z][^aeiou]ku$|[a-z]{3}ami$|^z[bdlmnprtvw]"
_SPELLING: dict[Language, re.Pattern[str]] = {
    "en": re.compile(r"th|wh|ee|ea|oo|ght|tion|ing$|ed$"),
    "pl": re.compile(
        rf"[ąćęłńśźż]|cz|sz|rz|dz[iy]|ow[aeiy]$|ego$|[cs]j[aei]|^w[yp]|nie$|{_SLAVIC}"
    ),
    "cs": re.compile(
        rf"[ěřůčšžťďňýáíú]|^v[yz]|ov(?:[ay]|at)$|(?<![lm])(?<!ab|pr)ove$|eho$|[^aeiou]eni$|{_SLAVIC}"
    ),
}
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|t|d|m|ll|re|ve)\b")
_V, _W = (re.compile(rf"\b{c}\b|{c}[aeiouy]|[aeiouy]{c}") for c in "vw")
_ENGLISH_START = 0.25
_SECOND_OPINION = 30
_SURE = 0.5


def detect(text: str) -> Language:
    """English unless there is more evidence for another language."""
    text, contractions = _CONTRACTION.subn("", text[:LONGEST_QUESTION])
    scores: dict[Language, float] = {"en": _ENGLISH_START + 0.5 * contractions, "pl": 0, "cs": 0}
    for index, word in enumerate(WORD.findall(text)):
        folded, lowered = fold(word), word.lower()
        common = [language for language, words in _COMMON.items() if folded in words]
        for language in common:
            scores[language] += 1 / len(common)
        # A name keeps its spelling in any language.
        weight = 0.2 if index and word[0].isupper() else 0.5 if word.isascii() else 1.0
        for language, spelling in _SPELLING.items():
            scores[language] += weight * bool(spelling.search(lowered))
    if max(scores.values()) == scores["en"]:
        return "en"
    # Polish writes w wherever Czech writes v.
    lean = 0.3 * (len(_V.findall(text)) - len(_W.findall(text)))
    return "cs" if scores["cs"] + lean > scores["pl"] else "pl"


def is_english(text: str) -> bool:
    """For a text that `detect` takes for English, which it does with any language it lacks."""
    words = WORD.findall(text[:LONGEST_QUESTION].lower())
    return sum(word in ELSEWHERE for word in words) <= sum(word in ENGLISH for word in words)


def spoken_in(text: str) -> str | None:
    """The language to reply in: English for one with no catalogue, None if there is no telling."""
    words = text[:LONGEST_QUESTION].split()
    # A name keeps its spelling in any language.
    unnamed = " ".join([*words[:1], *(w for w in words[1:] if not w.istitle())]).lower()
    chances = dict(_identifier().rank(unnamed))
    likeliest = max(chances, key=chances.__getitem__)
    # The identifier alone takes short Czech without diacritics for any of its neighbours.
    if (own := detect(text)) != "en" and chances[own] * _SECOND_OPINION > chances[likeliest]:
        return own
    if chances[likeliest] < _SURE and likeliest != "en":
        return None
    return likeliest if likeliest in languages() else "en"


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
