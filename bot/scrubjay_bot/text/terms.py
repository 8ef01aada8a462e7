"""Search terms: Snowball's stems without diacritics, and identifiers."""

import re
import threading
import unicodedata
from collections import Counter
from functools import lru_cache

import Stemmer  # type: ignore[import-not-found]

from scrubjay_bot.answer import Language
from scrubjay_bot.text.function_words import CZECH, ENGLISH, POLISH
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.words import WORD, fold

_IDENTIFIER = re.compile(r"(?<![^\W_])[^\W_]{1,20}+(?:[-_/][^\W_]{1,20}+){0,4}+")
_HYPHENATED = re.compile(r"(?<![\w-])([a-z]{1,5})-([a-z]{2,20})(?![\w-])")
_CONTRACTION = re.compile(r"(?<=\w)(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b")
_LONGEST_TERM = 40

# Polish or Czech function words that mean something in English stay searchable.
_ENGLISH_TOO = {"pod", "ten", "ale", "pro", "mam", "sem", "nad", "tam", "jest", "pan", "sa"}
_STOP = ENGLISH | (frozenset(map(fold, POLISH | CZECH)) - _ENGLISH_TOO)

_LANGUAGES: tuple[Language, ...] = ("en", "pl", "cs")
_STEMMERS = {language: Stemmer.Stemmer(language) for language in _LANGUAGES}
# A stemmer keeps state while it works.
_STEMMING = threading.Lock()


@lru_cache(maxsize=50_000)
def stem(word: str, language: Language) -> str:
    word = word[:_LONGEST_TERM].lower()
    if not word.isalpha():
        return fold(word)
    with _STEMMING:
        # The Polish and Czech endings are known with their diacritics.
        return fold(_STEMMERS[language].stemWord(fold(word) if language == "en" else word))


def spelt_words(text: str) -> list[str]:
    """As they are written, without those that only hold a sentence together."""
    words = WORD.findall(_CONTRACTION.sub("", unicodedata.normalize("NFKC", text)))
    return [word[:_LONGEST_TERM] for word in words if fold(word) not in _STOP]


def content_words(text: str) -> list[str]:
    return [fold(word) for word in spelt_words(text)]


def identifiers(text: str) -> list[str]:
    """Mixtures of letters and digits, written so that INV-2041 and inv2041 are the same."""
    joined = ("".join(WORD.findall(found)) for found in _IDENTIFIER.findall(fold(text)))
    return [
        word[:_LONGEST_TERM]
        for word in joined
        if word[0].isalpha() and sum(map(str.isdigit, word)) >= 2
    ]


def terms(text: str, language: Language | None = None) -> list[str]:
    language = language or detect(text)
    stems = [stem(word, language) for word in spelt_words(text)]
    known = set(stems)
    return stems + [identifier for identifier in identifiers(text) if identifier not in known]


def indexed_terms(text: str, language: Language | None = None) -> Counter[str]:
    """What a passage is found by. "Wi-Fi" and "on-call" are also found when typed as one word."""
    language = language or detect(text)
    joined = (stem(head + tail, language) for head, tail in _HYPHENATED.findall(fold(text)))
    return Counter(terms(text, language)) | Counter(joined)


def search_terms(question: str, language: Language) -> dict[str, set[str]]:
    """Each word and identifier, with what it may be indexed as.

    Polish and Czech are easily taken for each other, and both borrow English names.
    """
    languages = [each for each in _LANGUAGES if language != "en" or each == "en"]
    stems = {w.lower(): {stem(w, each) for each in languages} for w in spelt_words(question)}
    return stems | {identifier: {identifier} for identifier in identifiers(question)}
