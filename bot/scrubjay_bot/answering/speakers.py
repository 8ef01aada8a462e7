"""Whom a turn of conversation is about, going by who said it and by its pronouns."""

import re
from collections.abc import Iterable
from dataclasses import replace

from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.text.function_words import ENGLISH
from scrubjay_bot.text.terms import WORD, fold, stem

_NOBODY = ENGLISH | {"user", "assistant", "system", "human", "agent", "bot"}
_SELF = re.compile(r"\b(?:i|me|my|mine|myself|ja|mnie|moj\w*|jsem|muj)\b")
_I = re.compile(r"\b(?:i|my)\b")
_LISTENER = re.compile(r"\b(?:you|your|yours|yourself|ty|ciebie|twoj\w*|jsi|tvuj|tvoj\w*)\b")
_IDIOM = re.compile(r"\b(?:thank you|you know|glad you|see you)\b")
_SPEAKING = re.compile(
    r"\b(?:sa(?:ys?|id)|t(?:ells?|old)|ask|according|advi[cs]e|suggest|recommend|think)", re.I
)
_SPOKEN = re.compile(r"\b(?:asked|suggested|proposed|pytal\w*|proponowal\w*|ptal\w*|navrh\w+)\b")
# As in "the Jira admin", "Bo, when is…" and "Carl asked me when…".
_IN_PASSING = re.compile(
    r"\b(?:the|an?|our|my) \w+"
    r"|^\w+(?:,| here\b| (?:asked|asks|wants to know|is asking) (?=me|wh|how|if))",
    re.I,
)
_SUBJECT = re.compile(
    r"\b(?:[Ii]s|[Ww]as|[Dd]oes|[Dd]id|[Hh]as|[Ww]ill) ([A-Z][^\W\dA-Z]+)\b"
    r"|\b([A-Z][^\W\dA-Z]+)['’]s\b"
)
_QUESTION = re.compile(r"[^.!?]{0,500}+\?")
_NAME = re.compile(r"([^\W_]+)(?:['’]s\b)?")
_ADDRESSING = re.compile(r"(?:,|\b(?:hi|hey|hello|thanks|congrats|wow)) *@?\w+ *(?:[,.!?-]|$)")


def named_speakers(question: str, candidates: Iterable[Candidate]) -> tuple[str, ...]:
    """The first names of those speakers whom the question names."""
    known = {_first_name(candidate.passage.speaker) for candidate in candidates} - _NOBODY
    asked = (_as_name(word, known) for word in WORD.findall(_IN_PASSING.sub(" ", question)))
    return tuple(dict.fromkeys(filter(None, asked)))


def without_names(question: str, speakers: tuple[str, ...]) -> str:
    return _NAME.sub(lambda word: "" if _as_name(word[1], speakers) else word[0], question)


def asked_about(query: Query, speaker: str) -> Query:
    """The same question, with this speaker in the place of whom it names."""
    name = next(iter(WORD.findall(speaker)), "")
    text = WORD.sub(lambda word: name if _as_name(word[0], query.speakers) else word[0], query.text)
    return replace(query, text=text, speakers=(fold(name),))


def is_by(candidate: Candidate, speakers: tuple[str, ...]) -> bool:
    return _first_name(candidate.passage.speaker) in speakers


def asks_for_words(query: Query) -> bool:
    """As in "what did Ann suggest?", which her question to someone else may answer."""
    return bool(
        _SPEAKING.search(query.text) if query.speakers else _SPOKEN.search(fold(query.text))
    )


def is_about_another(candidate: Candidate, query: Query) -> bool:
    if not candidate.passage.speaker:
        return False
    if not query.speakers:
        return _is_not_about_subject(candidate, query)
    turn = fold(candidate.context.body).partition(": ")[2]
    leans = [_lean(fold(candidate.answering_sentence(query.text))), _lean(turn)]
    if is_by(candidate, query.speakers):
        may_address = len(query.speakers) > 1 or asks_for_words(query)
        # "And how about you?" does not make what came before it about the listener.
        told = _QUESTION.sub("", turn) or turn
        return not may_address and leans[0] <= 0 and _lean(told) < 0
    spoken_of = WORD.findall(_ADDRESSING.sub(" ", turn))
    if any(_as_name(word.title(), query.speakers) for word in spoken_of):
        return False
    return (leans[0] or leans[1]) >= 0


def claim(candidate: Candidate, query: Query) -> str:
    """The answering sentence. Its speaker's name is part of it only if it is about them."""
    sentence = candidate.answering_sentence(query.text)
    words = sentence.removeprefix(f"{candidate.passage.speaker}: ")
    if candidate.passage.speaker and _SELF.search(fold(words)):
        return f"says {candidate.passage.speaker}: {words}"
    return words


def _is_not_about_subject(candidate: Candidate, query: Query) -> bool:
    """ "I am on holiday" is not about Marta, whether or not she has ever spoken."""
    subjects = [fold(one or other) for one, other in _SUBJECT.findall(query.text)]
    subjects = [subject for subject in subjects if subject not in ENGLISH]
    words = WORD.findall(fold(candidate.text))
    # By its first letters, since Melanie is also Mel.
    if not subjects or any(word.startswith(s[:4]) for s in subjects for word in words):
        return False
    return bool(_I.search(fold(candidate.answering_sentence(query.text))))


def _lean(text: str) -> int:
    """Positive if it speaks more of the speaker, negative if more of the listener."""
    return len(_SELF.findall(text)) - len(_LISTENER.findall(_IDIOM.sub("", text)))


def _as_name(word: str, names: Iterable[str]) -> str:
    """A capitalised word may be inflected. Otherwise it must match, or "marks" would be Mark."""
    folded = fold(word)
    inflected = word[0].isupper()
    same = (name for name in names if name == folded or (inflected and _inflects(name, folded)))
    return next(same, "")


def _inflects(name: str, word: str) -> bool:
    return len(name) > 3 and stem(name) == stem(word)


def _first_name(speaker: str | None) -> str:
    return fold(next(iter(WORD.findall(speaker or "")), ""))
