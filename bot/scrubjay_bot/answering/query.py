"""What a question asks, once its courtesies are gone and its conversation is taken into account."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime

from scrubjay_bot.answer import Language, Question
from scrubjay_bot.text.courtesies import SmallTalk, strip_courtesies
from scrubjay_bot.text.follow_ups import complete
from scrubjay_bot.text.language import detect, is_english
from scrubjay_bot.text.periods import Period, take_period
from scrubjay_bot.text.sentences import clauses
from scrubjay_bot.text.terms import content_words
from scrubjay_bot.text.words import WORD, fold

_LONGEST = 400
_THREAD = 4
_ENDLESS_WORD = re.compile(r"(\w{40})\w+")
_OWNER = re.compile(r"([^\W_]+)(?:['’]s\b)?")
_ANY_NEWS = re.compile(
    r"what (?:happened|changed|was new|(?:did we|was) (?:decided?|agreed?|discuss(?:ed)?|do|done))"
    r"|any news|co sie (?:dzialo|stalo|zmienilo)|co ustalilismy|co se (?:stalo|delo|zmenilo)"
)


@dataclass(frozen=True)
class Query:
    text: str
    language: Language
    small_talk: SmallTalk | None = None
    period: Period | None = None
    earlier: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    """Its words that name someone or something, and its identifiers. Folded."""
    speakers: tuple[str, ...] = ()
    """Those of its names that are the authors of messages."""
    focus: str = ""
    """What a follow-up adds to the question before it."""

    @property
    def english(self) -> bool:
        return self.language == "en" and is_english(self.text)

    @property
    def ending(self) -> str:
        """For a story, the question that it ends in."""
        *story, last = clauses(self.text) or [""]
        return last if story and content_words(last) else ""

    @property
    def nameless(self) -> str:
        """With a speaker's name in it, a question is nearest to every greeting of them."""
        return _OWNER.sub(lambda w: "" if fold(w[1]) in self.speakers else w[0], self.text)

    @property
    def parts(self) -> list[str]:
        """What is searched for."""
        others = filter(content_words, (self.ending, self.nameless))
        return list(dict.fromkeys([self.text, *others]))

    @property
    def wants_digest(self) -> bool:
        """As in "what happened last week?", which anything from that week answers."""
        asked = " ".join(WORD.findall(fold(self.text)))
        return bool(self.period and _ANY_NEWS.fullmatch(asked))


def understand(question: Question) -> Query:
    text, small_talk = strip_courtesies(" ".join(question.text.split()))
    if small_talk:
        return Query("", detect(question.text), small_talk)
    said = (strip_courtesies(" ".join(earlier.split()))[0] for earlier in question.earlier)
    earlier = tuple(map(_shortened, filter(None, said)))[-_THREAD:]
    return Query(_shortened(text), detect(question.text), earlier=earlier)


def standing_alone(query: Query, names: Collection[str], now: datetime, person: str = "") -> Query:
    """With a follow-up completed, and a period such as "last week" taken out of its words."""
    previous = ""
    for earlier in query.earlier:
        previous = complete(earlier, previous, names, now)[0]
    whole, focus = complete(query.text, previous, names, now, person)
    text, period = take_period(whole, now)
    language = query.language if whole == query.text else detect(whole)
    return replace(query, text=text, language=language, period=period, focus=focus)


def _shortened(text: str) -> str:
    """The end of a long message, up to its last question mark: that is where people ask."""
    text = _ENDLESS_WORD.sub(r"\1", text)
    if len(text) <= _LONGEST:
        return text
    end = max(text.rfind("?") + 1, _LONGEST) if "?" in text else _LONGEST
    tail = text[end - _LONGEST : end]
    return re.sub(r"^[^.!?]{0,300}[.!] ", "", tail) if end > _LONGEST else tail
