"""Finds a correction that had to be made more than once, and so is worth keeping as a lesson."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scrubjay_bot.hints.assertions import split
from scrubjay_bot.hints.relations import related_pairs
from scrubjay_bot.hints.vocabulary import CONTRAST, PASSING, SMALL_TALK
from scrubjay_bot.models import Models
from scrubjay_bot.text.blocks import without_label
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.terms import content_words
from scrubjay_bot.text.words import WORD, fold

# A bare "no" needs its pause: "No meetings on Friday" corrects nobody.
_OPENING = re.compile(
    r"(?:(?:no|nope|wrong|(?:that['’]?s|that is) (?:wrong|incorrect|not right)|not quite|correction"
    r"|nie|źle|poprawka|ne|špatně|oprava)(?:[,.:;!]++| ?[—–]| -)\s*+"
    r"|(?:actually|właściwie|tak naprawdę|vlastně|ve skutečnosti)\b,?\s*+)++"
    r"(?:(?:again|(?:as |like )?I (?:said|told you)(?: to)?|remember)\b[,:]?\s*+)?",
    re.IGNORECASE,
)
# What someone says of themselves, or of an unnamed "it", teaches a later reader nothing.
_PERSONAL = {
    "en": frozenset(("i", "me", "my")),
    "pl": frozenset(("ja", "mnie", "mi", "moj", "moja", "moje", "mam", "jestem")),
    "cs": frozenset(("ja", "me", "mi", "muj", "moje", "mam", "jsem")),
}
_POINTING = frozenset(("it", "that", "this", "they", "he", "she", "there", "not", "just", "to"))
_FEWEST_WORDS = 2
_LONGEST = 300


@dataclass(frozen=True)
class _Correction:
    passage: int
    sentence: str
    lesson: str
    announced: bool
    """It opens with "No," or the like, and is not merely a contrast."""


def repeated(said: Sequence[tuple[int, str]], models: Models) -> list[tuple[str, list[str]]]:
    """For each correction made in two passages or more: a lesson, and the sentences behind it."""
    found = [one for index, (_, text) in enumerate(said) for one in _corrections(index, text)]
    if not any(one.announced for one in found):
        return []
    lessons = list(dict.fromkeys(one.lesson for one in found))
    groups = {lesson: {lesson} for lesson in lessons}
    for i, j, relation in related_pairs(lessons, models):
        if relation == "duplicate":
            joined = groups[lessons[i]] | groups[lessons[j]]
            groups.update(dict.fromkeys(joined, joined))
    results = []
    for group in dict.fromkeys(map(frozenset, groups.values())):
        made = _occasions([one for one in found if one.lesson in group], said)
        if len(made) > 1 and any(one.announced for one in made):
            # The fullest wording is the likeliest to carry an exception.
            lesson = max((one.lesson for one in made), key=len)
            results.append((lesson, [one.sentence for one in made]))
    return results


def _corrections(passage: int, text: str) -> Iterator[_Correction]:
    for line in text.splitlines():
        line = line.strip()
        # "Correction:" looks like a speaker's name.
        turn = line if _OPENING.match(line) else without_label(line)
        announced = False
        for sentence in split(turn):
            opening = _OPENING.match(sentence)
            lesson = sentence[opening.end() :] if opening else sentence
            announced = announced or (bool(opening) and not _means_well(sentence, lesson))
            if not lesson:
                continue
            if (announced or CONTRAST.search(lesson)) and _teaches(lesson):
                yield _Correction(passage, sentence, _capitalised(lesson), announced)
            announced = False


def _means_well(sentence: str, lesson: str) -> bool:
    """In Polish and Czech, "No," is "Well,"."""
    return sentence.lower().startswith("no,") and not lesson.isascii() and detect(lesson) != "en"


def _teaches(lesson: str) -> bool:
    if len(lesson) > _LONGEST or "?" in lesson:
        return False
    if len(set(content_words(lesson)) - SMALL_TALK) < _FEWEST_WORDS:
        return False
    words = WORD.findall(fold(lesson))
    if not (PASSING | _PERSONAL[detect(lesson)]).isdisjoint(words):
        return False
    return words[0] not in _POINTING or bool(CONTRAST.search(lesson))


def _capitalised(lesson: str) -> str:
    """Only a plain word changes: "iOS" and "finance@" keep their spelling."""
    first = re.split(r"[\s'’,]", lesson)[0]
    return lesson[0].upper() + lesson[1:] if first.isalpha() and first.islower() else lesson


def _occasions(made: list[_Correction], said: Sequence[tuple[int, str]]) -> list[_Correction]:
    """One for each passage. A sentence in the overlap of two passages was said once."""
    kept: list[_Correction] = []
    for one in made:
        if not any(_is_echo(one, other, said) for other in kept):
            kept.append(one)
    return kept


def _is_echo(one: _Correction, other: _Correction, said: Sequence[tuple[int, str]]) -> bool:
    if one.passage == other.passage:
        return True
    (record, text), (other_record, other_text) = said[one.passage], said[other.passage]
    if record != other_record or one.sentence != other.sentence:
        return False
    return _overlap(text, other_text, one.sentence) or _overlap(other_text, text, one.sentence)


def _overlap(earlier: str, later: str, sentence: str) -> bool:
    start = earlier.rindex(sentence) - later.index(sentence)
    tail = earlier[start:]
    return start > 0 and len(tail) < len(later) and later.startswith(tail)
