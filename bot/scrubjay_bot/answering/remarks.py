"""Turns of conversation that match a question and tell nothing: they ask it too, or shrug."""

import re
from itertools import filterfalse

from scrubjay_bot.answering import speakers
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.text.courtesies import without_emoji
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import WORD, fold, terms

_TAG = re.compile(r", *(?:ok|okay|right|yeah|yes|no|huh|tak|nie|prawda|jo|ze|ne)\W*$")
_UNMARKED_QUESTION = re.compile(
    r"(?:\w+,? )?(?:(?:does |do )?(?:any(?:one|body)|someone) knows? |any idea "
    r"|wie ktos |czy ktos wie |(?:ne)?vite nekdo |(?:ne)?vi nekdo )"
    r"|(?:where|when|who|what|how) (?:is|are|do|does|can) [^.!]*$"
)
_OPEN_QUESTION = re.compile(r"(?:wh\w+|how|jak\w*|ktor\w+|kter\w+|co|gdzie|kde|kiedy|kdy) ")
_SHRUG = re.compile(
    r"no (?:idea|clue)|(?:don t|dont|do not) know|not sure|dunno|idk|like to know|wondering"
    r"|^(?:same|same question|following|bump)$|nie wiem|nie mam pojecia|nevim|netusim"
    r"|(?:that|it) (?:worked|helps|helped)"
)
_NO_REPLY = -2.0
_FILLERS = set(
    terms("d m sorry thanks same too either really honestly afraid niestety tez bohuzel taky")
)


def tells_nothing(query: Query, candidate: Candidate) -> bool:
    if not candidate.passage.speaker or speakers.asks_for_words(query):
        return False
    words = _words(candidate)
    said = [fold(words[start:end]) for start, end in sentences(words, 0, len(words))]
    asked, told = list(filter(_is_question, said)), " ".join(filterfalse(_is_question, said))
    wanted = _wanted(query)
    if wanted.intersection(terms(told)):
        return False
    if query.wants_digest:
        return len(" ".join(asked)) > len(told) or _is_shrug(told)
    if wanted.intersection(terms(candidate.context.lead)):
        # As a reply, "Did you try the florist?" is a suggestion.
        return _is_shrug(told) or (not told and all(map(_OPEN_QUESTION.match, asked)))
    # Someone who asked the same thing is the best match of all, and no answer.
    repeated = wanted.intersection(terms(" ".join(asked)))
    return len(" ".join(asked)) > len(told) or 3 * len(repeated) >= 2 * len(wanted) > 0


def shares_words(query: Query, candidate: Candidate) -> bool:
    return not _wanted(query).isdisjoint(terms(candidate.text))


def changes_subject(query: Query, candidate: Candidate) -> bool:
    """It matches only through the question before it, and the reader finds no reply in it.

    In a transcript the next turn does reply, but in a channel anyone may post anything next.
    """
    if candidate.passage.kind != "thread":
        return False
    follows = shares_words(query, candidate) and _wanted(query).isdisjoint(terms(_words(candidate)))
    return follows and candidate.span is not None and candidate.span.margin < _NO_REPLY


def _words(candidate: Candidate) -> str:
    return without_emoji(candidate.context.body.partition(": ")[2])


def _wanted(query: Query) -> set[str]:
    return set(terms(speakers.without_names(query.text, query.speakers)))


def _is_question(sentence: str) -> bool:
    marked = "?" in sentence[len(sentence.rstrip("?!) ")) :] and not _TAG.search(sentence)
    return marked or bool(_UNMARKED_QUESTION.match(sentence))


def _is_shrug(told: str) -> bool:
    """Not "Not sure, maybe in Brno", which does tell something."""
    words = WORD.findall(told.replace("+1", "same"))
    rest, found = _SHRUG.subn("", " ".join(words))
    return bool(found) and not set(terms(rest)) - _FILLERS
