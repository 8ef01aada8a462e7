"""Whether a passage is about what the question names.

The models hardly notice when Acme's rate is offered for Globex, or INV-2041 for INV-2043.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.models import Models
from scrubjay_bot.text.names import names, owners
from scrubjay_bot.text.terms import WORD, content_words, identifiers, stem, terms
from scrubjay_storage import search
from scrubjay_storage.database import Actor

_DOUBT = 3.0


@dataclass(frozen=True)
class _Subject:
    words: list[str]
    """Folded. Any one of them is a mention."""
    binds_memories: bool
    """A memory that does not mention it cannot answer."""
    binds_records: bool


def with_identifiers(query: Query, candidates: Sequence[Candidate]) -> list[Candidate]:
    wanted = set(identifiers(query.text))
    return [c for c in candidates if not wanted or wanted & set(identifiers(_whereabouts(c)))]


def on_subject(
    query: Query, candidates: Sequence[Candidate], reader: Actor, models: Models
) -> list[Candidate]:
    """Those that may be about what is named. A name that need not be repeated only adds doubt."""
    subjects = _subjects(query, models)
    if not subjects and not query.focus:
        return list(candidates)
    records = {c.passage.record_id for c in candidates if c.passage.record_id is not None}
    with reader.transaction() as tx:
        wanted = [stem(word) for subject in subjects for word in subject.words]
        mentioned = search.mentions(tx, records, wanted)
    kept, focus = [], set(terms(query.focus))
    for candidate in candidates:
        own = set(content_words(_whereabouts(candidate)))
        missing = [
            subject
            for subject in subjects
            if not any((candidate.passage.record_id, stem(w)) in mentioned for w in subject.words)
            and not any(_same_name(word, other) for word in subject.words for other in own)
        ]
        candidate.doubt = _DOUBT * len(missing)
        # Otherwise "and for interns?" would get the answer to the question before it.
        if focus and focus.isdisjoint(map(stem, own)) and candidate.language == query.language:
            continue
        if not any(_binds(subject, candidate, query) for subject in missing):
            kept.append(candidate)
    return kept


def _subjects(query: Query, models: Models) -> list[_Subject]:
    found, possessive = [], {word.lower() for word in owners(query.text)}
    for name in names(query.text):
        words = content_words(name)
        owns = not possessive.isdisjoint(words)
        # A text may answer for Toronto by speaking of Canada, and for the USA by saying US.
        well_known = name.isupper() or all(map(models.is_english_word, words))
        found.append(_Subject(words, owns or not name.isupper(), owns or not well_known))
    if query.language == "en":
        # People often type names in lower case. A word that no dictionary has is likely one.
        named = {word for subject in found for word in subject.words}
        for word in dict.fromkeys(WORD.findall(query.text.lower())):
            known = models.is_english_word(word) or models.is_english_word(word.removesuffix("s"))
            if word.isalpha() and not known and word not in named and content_words(word):
                owns = word in possessive
                found.append(_Subject(content_words(word), owns, owns))
    return found


def _binds(subject: _Subject, candidate: Candidate, query: Query) -> bool:
    if candidate.is_memory:
        return subject.binds_memories
    # Elsewhere names are inflected, and places go by other names, so a match is easily missed.
    return subject.binds_records and candidate.language == query.language == "en"


def _whereabouts(candidate: Candidate) -> str:
    passage = candidate.passage
    return " ".join([candidate.text, passage.source, passage.scope, passage.author or ""])


def _same_name(one: str, other: str) -> bool:
    """Allows for inflection, a slip, and Kanada for Canada."""
    if stem(one) == stem(other):
        return True
    one, other = one.replace("k", "c"), other.replace("k", "c")
    if min(len(one), len(other)) < 5 or one[0] != other[0]:
        return False
    return one[:5] == other[:5] or SequenceMatcher(None, one, other).ratio() > 0.8
