"""Whether a passage is about whom or what the question names.

The models hardly notice when Acme's rate is offered for Globex, or Ann's news for Bo's.
"""

import math
import re

from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.text.sentences import clauses
from scrubjay_bot.text.terms import content_words, indexed_terms, search_terms, terms
from scrubjay_bot.text.words import fold

# "Thanks, Maria!" says nothing of Maria.
_ADDRESSING = re.compile(
    r"(?:,|\b(?:hi|hey|hello|thanks|congrats|wow)) *@?\w+ *(?:[,.!?-]|$)", re.I
)
_FIRST_PERSON = re.compile(r"\b(?:i|me|my|mine|we|us|our)\b", re.I)
_SECOND_PERSON = re.compile(r"\byou(?:rs?)?\b", re.I)


def names_missing(query: Query, candidate: Candidate) -> float:
    """From 0 to 1, by the share of the names that it is neither by nor about."""
    passage = candidate.passage
    said = f"{candidate.context.lead} {candidate.words}"
    if passage.speaker:
        lead = candidate.context.lead.partition(": ")[2]
        said = f"{passage.speaker} {_ADDRESSING.sub(' ', f'{lead} . {candidate.words}')}"
    about = f"{passage.heading} {said} {passage.source} {passage.scope}"
    held = {*indexed_terms(about, candidate.language), *terms(about, "en")}
    sought = {fold(w): stems for w, stems in search_terms(query.text, query.language).items()}
    wanted = [sought.get(name, {name}) for name in query.names if name not in query.speakers]
    # Of two people who talk, either will do.
    wanted.append(set().union(*(sought.get(name, {name}) for name in query.speakers)))
    # Otherwise "and for interns?" would get the answer to the question before it.
    wanted.append(set().union(*search_terms(query.focus, query.language).values()))
    missing = [not stems & held for stems in wanted if stems]
    # One wrong name among several is already most of the harm.
    return math.sqrt(sum(missing) / max(len(missing), 1))


def is_of_someone_else(query: Query, candidate: Candidate, said: str) -> bool:
    """A message's "I" is its author, and its "you" is not."""
    author, named = content_words(candidate.passage.speaker or ""), set(query.speakers)
    if not (author and named):
        return False
    said = " ".join(clause for clause in clauses(said) if "?" not in clause)
    only_addresses = bool(_SECOND_PERSON.search(said) and not _FIRST_PERSON.search(said))
    if named.intersection(author):
        return only_addresses and named.issubset(author)
    mentioned = named.intersection(content_words(_ADDRESSING.sub(" ", candidate.words)))
    return bool(_FIRST_PERSON.search(said) and not mentioned)
