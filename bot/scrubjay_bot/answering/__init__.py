"""From a question to quotes that answer it, or to a named silence."""

import logging
from dataclasses import replace
from datetime import datetime

from scrubjay_bot.answer import MOST_CITATIONS, Answer, Question, Status
from scrubjay_bot.answering import choosing, judging, quoting, retrieval, speakers, subjects
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query, readings, understand
from scrubjay_bot.models import Models
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Refused, Unavailable

log = logging.getLogger(__name__)


def answer(question: Question, reader: Actor, models: Models) -> Answer:
    query = understand(question, datetime.now().astimezone())
    if query.small_talk:
        return Answer(Status.UNKNOWN, query.language, small_talk=query.small_talk)
    matches: list[Candidate] = []
    try:
        matches = retrieval.by_keyword(query, reader)
        query = replace(query, speakers=speakers.named_speakers(query.text, matches))
        return _search(retrieval.respell(query, reader, models), reader, models)
    except (Refused, Unavailable):
        raise
    except Exception:
        # Whatever failed, it must not read as "nothing is known".
        log.exception("A search stage failed")
        best = subjects.with_identifiers(query, matches)[:MOST_CITATIONS]
        return Answer(
            Status.DEGRADED, query.language, tuple(quoting.whole(c.passage) for c in best)
        )


def _search(query: Query, reader: Actor, models: Models) -> Answer:
    answers: list[Candidate] = []
    considered: list[Candidate] = []
    for reading in readings(query):
        found = retrieval.retrieve(reading, reader, models)
        candidates = judging.shortlist(
            reading, subjects.with_identifiers(reading, found.candidates)
        )
        candidates = subjects.on_subject(reading, candidates, reader, models)
        answers += judging.judge(reading, candidates, models)
        considered += candidates
    if answers:
        chosen, disagree = choosing.choose(query, answers)
        citations = quoting.cite(query, chosen, reader)
        return Answer(Status.ANSWERED, query.language, citations, disagree=disagree)
    status = Status.INDEXING if found.unseen else Status.UNKNOWN
    return Answer(
        status, query.language, pages=choosing.pages(query, considered), waiting=found.unseen
    )
