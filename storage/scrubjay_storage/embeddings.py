"""The passages' vectors: storing them, and finding the nearest that the reader may see."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from psycopg import sql

from scrubjay_storage.database import Transaction, halfvec
from scrubjay_storage.search import Hit, visible_part

# An exact scan of this many costs about what the index does for a reader who sees only a part.
EXACT_SCAN_UP_TO = 30_000
# At 100,000 passages of real text, 400 finds too few of the true twenty nearest.
_HNSW_BREADTH = 800
_SAMPLED_PERCENT = 4
_CHECKED_DEPTH = 100

_EXACT = """
    select passage_id as id, -(vector <#> %(vector)s::halfvec) as score from embeddings
    where model = %(model)s and scope_id = any(%(scopes)s::bigint[])
    order by score desc limit %(limit)s
"""
# Size and model are literals, because the planner must match the model's partial index.
# `+ 0` hides the index by scope, which the planner takes for cheaper than it is.
_INDEXED = sql.SQL("""
    select passage_id as id, -(vector <#> %(vector)s::halfvec) as score from embeddings
    where model = {model} and scope_id + 0 = any(%(scopes)s::bigint[])
    order by vector::halfvec({size}) <#> %(vector)s::halfvec limit %(limit)s
""")
# `case`, or vectors of another model and size might be compared before they are left out.
_MISSED = """
    select distinct scope_id from embeddings tablesample system (%(percent)s) repeatable (0)
    where scope_id = any(%(scopes)s::bigint[]) and passage_id <> all(%(found)s::bigint[])
      and case when model = %(model)s then -(vector <#> %(vector)s::halfvec) > %(floor)s end
"""
_MEMORIES = """
    select id, -(vector <#> %(vector)s::halfvec) as score
    from passages join embeddings on passage_id = id
    where model = %(model)s and version_id is not null
      and passages.scope_id = any(%(scopes)s::bigint[])
    order by score desc limit %(limit)s
"""


@dataclass(frozen=True)
class Waiting:
    items: int
    """Records and memories with a passage that has no vector yet."""
    passages: int
    newest: list[int]


@dataclass(frozen=True)
class Unembedded:
    id: int
    context: str


def vector_hits(tx: Transaction, model: str, vector: Sequence[float], limit: int) -> list[Hit]:
    """Nearest passages by cosine.

    HNSW filters after its scan and so misses rows when few are visible: those are scanned exactly.
    """
    visible = visible_part(tx)
    asked = {"model": model, "vector": halfvec(vector), "scopes": visible.scopes, "limit": limit}
    if visible.passages <= EXACT_SCAN_UP_TO:
        return tx.rows(Hit, _EXACT, **asked)
    tx.execute(
        "select set_config('hnsw.iterative_scan', 'relaxed_order', true),"
        " set_config('hnsw.ef_search', %s, true)",
        [str(_HNSW_BREADTH)],
    )
    indexed, depth = _INDEXED.format(model=model, size=len(vector)), max(limit, _CHECKED_DEPTH)
    hits = tx.rows(Hit, indexed, **asked | {"limit": depth})
    # The index can pass by a whole cluster that lies apart, such as a handbook amid the rows of a
    # spreadsheet. Where a sample turns up something that it missed, that scope is scanned exactly.
    floor = min(hit.score for hit in hits) if len(hits) == depth else -math.inf
    found = {"floor": floor, "found": [hit.id for hit in hits], "percent": _SAMPLED_PERCENT}
    if missed := tx.execute(_MISSED, asked | found).fetchall():
        hits += tx.rows(Hit, _EXACT, **asked | {"scopes": [scope for (scope,) in missed]})
    hits += tx.rows(Hit, _MEMORIES, **asked)
    return sorted(set(hits), key=lambda hit: (-hit.score, hit.id))[:limit]


def similarities(
    tx: Transaction, model: str, vector: Sequence[float], ids: Sequence[int]
) -> list[Hit]:
    """The score that `vector_hits` would give each of these passages that has a vector."""
    return tx.rows(
        Hit,
        "select passage_id as id, -(vector <#> %(vector)s::halfvec) as score from embeddings"
        " where passage_id = any(%(ids)s::bigint[]) and model = %(model)s",
        vector=halfvec(vector),
        ids=list(ids),
        model=model,
    )


def waiting(tx: Transaction, model: str, limit: int) -> Waiting:
    return tx.row(
        Waiting,
        """
        select count(distinct (record_id, version_id)) as items, count(*) as passages,
               coalesce((array_agg(id order by version_id is null, id desc))[:%(limit)s], '{}')
                   as newest
        from passages
        where embedded_by < %(model)s or embedded_by > %(model)s
        """,
        model=model,
        limit=limit,
    )


def lease_unembedded(tx: Transaction, model: str, limit: int) -> list[Unembedded]:
    return tx.call_rows(Unembedded, "lease_unembedded", model, limit)


def store_vectors(tx: Transaction, model: str, vectors: Mapping[int, Sequence[float]]) -> None:
    tx.call("store_vectors", model, list(vectors), [halfvec(v) for v in vectors.values()])


def postpone_embedding(tx: Transaction, ids: Sequence[int]) -> None:
    tx.call("postpone_embedding", list(ids))


def failed_embeddings(tx: Transaction) -> int:
    return int(tx.call("failed_embeddings"))
