"""Search under row-level security at 100,000 passages: vector recall, and what the policy costs."""

from itertools import islice

import numpy as np
from psycopg.rows import tuple_row

from scrubjay_bot.text.language import detect
from scrubjay_bot.text.terms import terms
from scrubjay_storage import embeddings, search
from scrubjay_storage.database import Transaction
from tests.benchmarks.databases import (
    LARGE,
    READERS,
    filler,
    models,
    real_filler,
    stored_vectors,
    teams,
)
from tests.benchmarks.filler import PASSAGES_PER_DOCUMENT, SCOPES
from tests.benchmarks.question_set import question_set
from tests.benchmarks.timing import Report, interleaved, p50

_DEPTH = 20


def main():
    with teams() as opened, Report() as report:
        measure(opened[LARGE], report)
    return report


def measure(team, report):
    [[model]] = team.sql("select model from embeddings limit 1")
    stored = stored_vectors(team)
    for name, scopes in READERS.items():
        reader, share = team.person(name), f"{scopes / SCOPES:.1%}"
        with reader.transaction() as tx:
            visible = [id for (id,) in tx.execute("select readable_scopes()")]
        texts = question_set().questions
        kinds = {"real": [models().probes(t, [0.75 * (detect(t) == "en")])[0] for t in texts]}
        if not real_filler():
            kinds["generated"] = list(islice(_vectors(scopes), len(texts)))
        questions = list(zip(texts, kinds["real"], strict=True))
        if not real_filler() and name != "all":
            # This reader sees generated vectors alone, none of which is near any real question.
            del kinds["real"]
        for kind, vectors in kinds.items():
            recall = _recall(reader, model, stored, visible, vectors)
            report.figure(
                f"recall@{_DEPTH}, {kind} questions, reader of {share}", recall, least=0.95
            )

        seconds = _time_searches(team, reader, visible, model, questions)
        policed, bare = p50(seconds["policed"]), p50(seconds["bare"])
        detail = f"{policed * 1000:.1f} ms against {bare * 1000:.1f} ms"
        report.figure(f"cost of the policy, reader of {share}", policed / bare, detail, most=1.5)


def _vectors(scopes):
    """Every other question is about something that the reader may not see, if there is any."""
    chance = np.random.default_rng(3)
    rounds = LARGE // PASSAGES_PER_DOCUMENT // SCOPES // 2
    for index in range(1000):
        scope = chance.integers(scopes if index % 2 else SCOPES)
        vector = filler().question_about(int(chance.integers(rounds) * SCOPES + scope))
        # As answers weigh the two embedders: for an English question, and for any other.
        english = 0.75 if index % 4 < 2 else 0
        yield vector * np.repeat([english, 1 - english], len(vector) // 2).astype("f4") * 2


def _recall(reader, model, stored, visible, questions):
    """Against exact search, done outside Postgres."""
    ids, scopes, vectors = stored
    seen = np.isin(scopes, visible)
    shares = []
    for question, scores in zip(questions, (vectors @ np.array(questions).T)[seen].T, strict=True):
        with reader.transaction() as tx:
            found = {hit.id for hit in embeddings.vector_hits(tx, model, question.tolist(), _DEPTH)}
        shares.append(len(found.intersection(ids[seen][np.argsort(-scores)[:_DEPTH]])) / _DEPTH)
    return np.mean(shares)


class _Filtered(Transaction):
    """The owner's, whom no policy binds. It is told the scopes, and filters by them itself."""

    def __init__(self, connection, scopes):
        super().__init__(connection)
        self._scopes = ",".join(map(str, scopes))

    def rows(self, shape, query, /, **parameters):
        if "from scope_sizes" in str(query):
            query += f" where scope_id in ({self._scopes})"
        return super().rows(shape, query, **parameters)


def _time_searches(team, reader, visible, model, questions):
    def run(tx, question):
        text, vector = question
        hits = search.keyword_hits(tx, terms(text), _DEPTH).hits
        hits += embeddings.vector_hits(tx, model, vector.tolist(), _DEPTH)
        return search.passages(tx, [hit.id for hit in hits])

    with team.connect() as owner, owner.transaction(), reader.transaction() as policed:
        owner.prepare_threshold, owner.row_factory = None, tuple_row
        # A policy rules out parallel plans, so the other side gets none either.
        owner.execute("set local max_parallel_workers_per_gather = 0")
        bare = _Filtered(owner, visible)
        for question in questions:
            assert run(policed, question) == run(bare, question), "the two sides differ"
        sides = {"policed": lambda q: run(policed, q), "bare": lambda q: run(bare, q)}
        return interleaved(sides, questions * 2)
