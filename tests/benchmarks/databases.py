"""One team at two sizes, in the embedded Postgres with its ordinary settings.

Building takes minutes, so the benchmarks of one run share it. `BENCH_HOME` keeps it between runs;
delete that folder when the schema, the models or the question set change. `BENCH_TEXT` names a
folder of Markdown files to pad with, in place of generated filler. Embedding them takes an hour.
"""

import atexit
import os
import random
import struct
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.rows import tuple_row

from scrubjay_bot.actions.scopes import add_scope
from scrubjay_bot.models import Models
from scrubjay_bot.runtime import embedded, programs
from scrubjay_bot.runtime.home import Home
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.runtime.supervisor import Supervisor
from scrubjay_bot.settings import Settings
from scrubjay_bot.text.passages import PassageContext
from scrubjay_bot.text.terms import terms
from scrubjay_storage.search import Piece
from tests.benchmarks.filler import PASSAGES_PER_DOCUMENT, SCOPES, Filler
from tests.benchmarks.question_set import question_set
from tests.support.team import Team

SMALL, LARGE = 10_000, 100_000
# People, by how many of the filler's scopes they read. Only the first reads the real documents.
READERS = {"all": SCOPES, "third": SCOPES // 3, "tenth": SCOPES // 10, "one": 1}
# The large team is the one that `scrubjay up` finds in the home.
_NAMES = {SMALL: "small", LARGE: "scrubjay"}
_POSTING = ["text", "int8", "int8", "int4", "int4"]
_terms = cache(terms)


@cache
def models():
    return Models(Settings(_env_file=None))


@cache
def filler():
    return Filler(question_set().documents.values(), models().embed_passages(["size"]).shape[1])


@cache
def home():
    if not (path := os.environ.get("BENCH_HOME")):
        folder = tempfile.TemporaryDirectory(prefix="scrubjay-bench-")
        atexit.register(folder.cleanup)
        path = folder.name
    return Home(Path(path).resolve())


@contextmanager
def _postgres(place):
    with place.servers_lock, Supervisor(place) as supervisor:
        embedded.start_postgres(place, programs.install(Settings(_env_file=None)), supervisor)
        yield


@contextmanager
def teams():
    """Yields the two teams, by their number of passages."""
    with _postgres(home()), ExitStack() as stack:
        if not (built := home().path / "built").exists():
            _build()
            built.touch()
        opened = {size: stack.enter_context(_team(size)) for size in _NAMES}
        for team in opened.values():
            team.logins.migrate()
        yield opened


@contextmanager
def team_for_sets():
    """In a home of its own, so that no filler need be built."""
    own = Home(home().path / "sets")
    with _postgres(own), Team(Logins(embedded.owner_url(own), own.secret)) as team:
        team.logins.migrate()
        yield team


def stored_vectors(team):
    """Every passage's id, scope and vector."""
    with team.connect() as owner:
        query = "select passage_id, scope_id, halfvec_send(vector) from embeddings"
        ids, scopes, packed = zip(*owner.execute(query, binary=True), strict=True)
    vectors = np.frombuffer(b"".join(packed), ">f2").reshape(len(ids), -1)[:, 2:]
    return np.array(ids), np.array(scopes), vectors.astype("f4")


def _team(size):
    url = make_conninfo(embedded.owner_url(home()), dbname=_NAMES[size])
    return Team(Logins(url, home().secret))


def _build():
    print(f"Building teams of {SMALL:,} and {LARGE:,} passages…", flush=True)
    with _team(LARGE) as team:
        team.logins.migrate()
        for scope in range(SCOPES):
            add_scope(team.operator, f"project/p{scope}")
        for name, count in READERS.items():
            team.add(name, grants={f"project/p{scope}": "reader" for scope in range(count)})
        team.grant("all", "team/real")
        for source, text in question_set().documents.items():
            team.write("team/real", source, text, title=Path(source).stem)
        team.index(models())
        _fill(team, SMALL)
    root = make_conninfo(embedded.owner_url(home()), user="postgres", dbname="postgres")
    with psycopg.connect(root, autocommit=True) as connection:
        connection.execute("create database small template scrubjay owner scrubjay_owner")
    with _team(LARGE) as team:
        _fill(team, LARGE)


def real_filler():
    folder = os.environ.get("BENCH_TEXT")
    files = sorted(Path(folder).rglob("*.md")) if folder else []
    return random.Random(1).sample(files, len(files))


def _fill(team, size):
    (_import if real_filler() else _generate)(team, size)
    team.sql("vacuum analyze")


def _import(team, size):
    [[first]] = team.sql("select count(*) from records where origin ~ '^filler/'")
    with team.connect() as db:
        for number, file in list(enumerate(real_filler()))[first:]:
            if db.execute("select sum(passages) from scope_sizes").fetchone()[0] >= size:
                return team.index(models())
            text = file.read_text(encoding="utf-8")
            team.write(f"project/p{number % SCOPES}", f"filler/{number}.md", text, title="")
    raise SystemExit(f"BENCH_TEXT holds fewer than {size:,} passages.")


def _generate(team, size):
    """Copies rows in as the owner, since importing them one by one would take half an hour."""
    with team.connect() as db:
        db.row_factory = tuple_row
        held, last = db.execute("select count(*), max(id) from passages").fetchone()
        first = db.execute("select count(*) from records where origin ~ '^filler/'").fetchone()[0]
        scopes = dict(db.execute("select name, id from scopes").fetchall())
        numbers = range(first, first + (size - held) // PASSAGES_PER_DOCUMENT)
        with _unindexed(db, ["postings", "embeddings"]):
            for start in range(0, len(numbers), 500):
                last = _copy(db, numbers[start : start + 500], scopes, last)
        db.execute("select setval('passages_id_seq', %s)", [last])


def _copy(db, numbers, scopes, last):
    model, passages, postings, embeddings = models().embedder_name, [], [], []
    for number in numbers:
        document, title = filler().document(number), f"Note {number}"
        scope, text = scopes[f"project/p{document.scope}"], "\n\n".join(document.passages)
        [record] = db.execute(
            "insert into records (scope_id, origin, kind, source, title, text, sha256)"
            " values (%s, %s, 'document', %s, %s, %s, '') returning id",
            [scope, f"filler/{number}", f"note-{number}.md", title, text],
        ).fetchone()
        for index, body in enumerate(document.passages):
            last, found = last + 1, Counter(t for word in body.split() for t in _terms(word, "en"))
            place = (last, scope, record, text.index(body), body, 2 * index + 1, title)
            length, vector = found.total(), document.vectors[index]
            passages.append((*place, str(PassageContext(title, "", body)), length, model))
            postings += [(term, last, scope, count, length) for term, count in found.items()]
            halfvec = struct.pack(">HH", len(vector), 0) + vector.astype(">f2").tobytes()
            embeddings.append((last, scope, model, halfvec))
    columns = "id, scope_id, record_id, start, text, line, heading, context, length, embedded_by"
    _write(db, f"passages ({columns}, edition)", [(*row, Piece.edition) for row in passages])
    _write(db, "postings (term, passage_id, scope_id, count, length)", postings, _POSTING)
    _write(db, "embeddings", embeddings, ["int8", "int8", "text", "bytea"])
    return last


def _write(db, table, rows, binary_types=None):
    form = "binary" if binary_types else "text"
    with db.cursor().copy(f"copy {table} from stdin (format {form})") as copy:
        if binary_types:
            copy.set_types(binary_types)
        for row in rows:
            copy.write_row(row)


@contextmanager
def _unindexed(db, tables):
    """Drops the tables' keys and indexes, and afterwards builds them as they were."""
    keys = db.execute(
        "select format('alter table %%s drop constraint %%I', conrelid::regclass, conname),"
        " format('alter table %%s add constraint %%I %%s', conrelid::regclass, conname,"
        "        pg_get_constraintdef(oid))"
        " from pg_constraint where conrelid = any(%s::regclass[]) and contype in ('p', 'f')",
        [tables],
    ).fetchall()
    for drop, _ in keys:
        db.execute(drop)
    indexes = db.execute(
        "select 'drop index ' || indexrelid::regclass, pg_get_indexdef(indexrelid)"
        " from pg_index where indrelid = any(%s::regclass[])",
        [tables],
    ).fetchall()
    for drop, _ in indexes:
        db.execute(drop)
    yield
    db.execute("set maintenance_work_mem = '1GB'; set max_parallel_maintenance_workers = 0")
    for _, create in keys + indexes:
        db.execute(create)
