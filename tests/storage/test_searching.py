"""Both ways of finding the nearest vectors, and the keyword ranking, under the policy."""

import math
import random

import pytest

from scrubjay_storage import embeddings, search

NOTES = {"client/acme": 30, "team/hidden": 300}


@pytest.fixture(scope="module")
def team(new_team):
    """Vectors lie on a circle, and the hidden scope's are all nearer to (1, 0)."""
    with new_team() as team:
        team.add("ada", grants={"client/acme": "reader"})
        for scope, count in NOTES.items():
            sections = [f"# Part {n}\n\nInvoice{' refund' * (n < 3)}." for n in range(count)]
            team.write(scope, "notes.md", "\n\n".join(sections))
        rows = team.sql("select id from passages order by id desc")
        angles = {row.id: 0.008 * rank for rank, row in enumerate(rows)}
        shuffled = random.Random(1).sample(sorted(angles.items()), len(angles))
        with team.worker.transaction() as tx:
            embeddings.store_vectors(
                tx, "m", {id: [math.cos(a), math.sin(a)] for id, a in shuffled}
            )
        yield team


@pytest.mark.parametrize("exact_up_to", [0, 1000], ids=["index", "exact"])
def test_the_nearest_visible_vectors_are_found_behind_hidden_ones(team, monkeypatch, exact_up_to):
    monkeypatch.setattr(embeddings, "EXACT_SCAN_UP_TO", exact_up_to)
    with team.person("ada").transaction() as tx:
        tx.execute("set local enable_sort = off")
        assert [hit.id for hit in embeddings.vector_hits(tx, "m", [1, 0], 3)] == [30, 29, 28]


def test_what_the_index_misses_is_found_through_the_sample(team, monkeypatch):
    monkeypatch.setattr(embeddings, "EXACT_SCAN_UP_TO", 0)
    monkeypatch.setattr(embeddings, "_HNSW_BREADTH", 1)

    def nearest(percent):
        monkeypatch.setattr(embeddings, "_SAMPLED_PERCENT", percent)
        with team.person("ada").transaction() as tx:
            tx.execute("set local enable_sort = off; set local hnsw.max_scan_tuples = 1")
            return [hit.id for hit in embeddings.vector_hits(tx, "m", [1, 0], 3)]

    assert (nearest(0), nearest(100)) == ([], [30, 29, 28])


def test_an_approved_memory_does_not_depend_on_the_index(new_team, monkeypatch):
    for name in ("EXACT_SCAN_UP_TO", "_SAMPLED_PERCENT"):
        monkeypatch.setattr(embeddings, name, 0)
    monkeypatch.setattr(embeddings, "_HNSW_BREADTH", 1)
    with new_team() as team:
        ada = team.add("ada", grants={"client/acme": "approver"})
        team.remember(ada, "client/acme", "Acme pays in thirty days.")
        team.write("team/hidden", "a.md", "".join(f"# {n}\n\nInvoice.\n\n" for n in range(99)))
        angles = {id: 0.01 * (100 - id) for id in range(1, 101)}
        with team.worker.transaction() as tx:
            embeddings.store_vectors(
                tx, "m", {id: [math.cos(a), math.sin(a)] for id, a in angles.items()}
            )
        with ada.transaction() as tx:
            tx.execute("set local enable_sort = off; set local hnsw.max_scan_tuples = 1")
            assert [hit.id for hit in embeddings.vector_hits(tx, "m", [1, 0], 3)] == [1]


def test_vectors_of_an_earlier_model_and_size_are_passed_over(team, monkeypatch):
    monkeypatch.setattr(embeddings, "EXACT_SCAN_UP_TO", 0)
    monkeypatch.setattr(embeddings, "_SAMPLED_PERCENT", 100)
    with team.person("ada").transaction() as tx:
        assert embeddings.vector_hits(tx, "another", [1, 0, 0], 3) == []


def test_keyword_scores_are_bm25_over_visible_passages_alone(team):
    with team.person("ada").transaction() as tx:
        found = search.keyword_hits(tx, ["refund", "absent"], 10)
        [(length, mean)] = tx.execute("select max(length), avg(length)::float8 from passages")
    assert (found.frequencies, found.total) == ({"refund": 3, "absent": 0}, 30)
    expected = math.log(1 + 27.5 / 3.5) * 2.2 / (1 + 1.2 * (0.25 + 0.75 * length / mean))
    assert [hit.score for hit in found.hits] == pytest.approx([expected] * 3)


def test_someone_who_may_read_nothing_finds_nothing(team):
    with team.add("cuckoo", guest=True).transaction() as tx:
        assert search.keyword_hits(tx, ["refund"], 10).hits == []
        assert embeddings.vector_hits(tx, "m", [1, 0], 10) == []


def test_what_an_audience_shares_is_not_kept_past_its_transaction(team):
    team.add("bob", slack="UBOB", grants={"client/acme": "reader"})
    team.add("eve", slack="UEVE")
    for account, total in [("UBOB", 30), ("UEVE", 0)] * 3:
        with team.person("ada").before("slack", [account], public=False).transaction() as tx:
            assert search.keyword_hits(tx, ["refund"], 10).total == total


def test_forging_what_an_audience_shares_opens_nothing(team):
    with team.person("ada").before("slack", [], public=False).transaction() as tx:
        tx.execute("select set_config('scrubjay.shared', %s, true)", [str(set(range(1, 50)))])
        assert search.keyword_hits(tx, ["refund"], 10).total == 30
