"""Passages for agents: ranked matches for a search, and the few notes that bear on a prompt."""

import logging

from scrubjay_bot.answer import MOST_CITATIONS, MOST_MATCHES, Citation, Question
from scrubjay_bot.answering import gather_for, quotes
from scrubjay_bot.answering.builtin_reader import BuiltinReader
from scrubjay_bot.answering.query import Query, understand
from scrubjay_bot.answering.search import by_keyword
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.terms import terms
from scrubjay_storage import conversations
from scrubjay_storage.database import Actor
from scrubjay_storage.search import Passage, passages

log = logging.getLogger(__name__)

_LONGEST = 400
_ENGLISH_SHARE = 0.75
_NEAREST = 40
_NEAR = 0.33
_RERANKED = 6
# The score that each must reach. Nobody has reviewed a record, and there are many more of them.
_MEMORY, _RECORD = 0.25, 0.4
_BEHIND_THE_BEST = 0.2
_FEWEST_NEW_TERMS = 3
# Said in every conversation with a coding agent, whatever it is about.
_EVERYDAY = frozenset(
    terms("""
    add again api branch bug build change check code commit component config configuration create
    delete done endpoint error explain fail failure file first fix function get go good let line
    lint linter log look make need new now ok page pass please problem project pull push read ready
    refactor remove rename request review run script see start still summary test thanks try update
    use work write
    błąd dalej dodaj działa gotowe jeszcze nadal plik popraw raz sprawdź spróbuj testy zrób
    chyba funguje hotovo ještě nefunguje oprav pořád přidej soubor udělej zkus znovu
    """)
)


def search(question: Question, reader: Actor, builtin: BuiltinReader) -> list[Citation]:
    """What an answer's reader would be given, best first, whether or not it answers anything."""
    query = understand(question)
    if query.small_talk:
        # Whoever searches for "thank you" means those words.
        query = Query(question.text[:_LONGEST], query.language)
    try:
        found = gather_for(query, reader, builtin, MOST_MATCHES).candidates
    except ModelError:
        log.exception("Searching by keyword alone")
        found = by_keyword(query, reader, MOST_MATCHES)
    return [quotes.whole(c.passage) for c in found]


def recall(prompt: str, reader: Actor, models: Models, conversation: str | None) -> list[Citation]:
    """The notes that bear on a prompt, best first: approved memories and the reader's own records.

    A prompt is an order rather than a question, so nothing here asks whether a note answers it.
    """
    text = " ".join(prompt.split())
    if len(text) > _LONGEST:
        # What is pasted tends to be in the middle.
        text = f"{text[: _LONGEST // 2]} … {text[-_LONGEST // 2 :]}"
    asked = set(terms(text))
    if len(asked) < 2:
        return []
    english = detect(text) == "en"
    [probe] = models.probes(text, [_ENGLISH_SHARE * english]).tolist()
    with reader.transaction() as tx:
        hits = conversations.nearest_notes(tx, models.embedder_name, probe, conversation, _NEAREST)
        cosines = {hit.id: hit.score for hit in hits if hit.score >= _NEAR}
        near = [p for p in passages(tx, list(cosines)) if _may_bear(p, asked)]
    # Memories first, so that months of conversations cannot crowd them out.
    near = sorted(near, key=lambda passage: passage.memory_id is None)[:_RERANKED]
    if not near:
        return []
    relevances = models.rerank(text, [p.text for p in near], english=english)
    leads = [
        (cosines[p.id] + 0.02 * relevance - (_MEMORY if p.memory_id else _RECORD), p)
        for p, relevance in zip(near, relevances, strict=True)
    ]
    leads.sort(key=lambda entry: -entry[0])
    chosen: dict[str, Passage] = {}
    for lead, passage in leads:
        if lead >= max(0, leads[0][0] - _BEHIND_THE_BEST):
            chosen.setdefault(passage.text, passage)
    return [quotes.whole(passage) for passage in chosen.values()][:MOST_CITATIONS]


def _may_bear(passage: Passage, asked: set[str]) -> bool:
    """The nearest turn to "run the tests" is the last time that was said, which tells nothing."""
    said = set(terms(passage.text))
    if passage.memory_id:
        return bool(said & asked)
    said -= _EVERYDAY
    return bool(said & asked) and len(said - asked) >= _FEWEST_NEW_TERMS
