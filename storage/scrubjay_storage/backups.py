"""The whole database as one zip file, and back.

The file holds rows and no SQL. A restore replays the migrations that made the schema, so policies
and privileges are this code's own, and any supported Postgres can take any backup.
"""

import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import psycopg
from psycopg import Connection, IsolationLevel
from psycopg.sql import SQL, Composed, Identifier
from pydantic import BaseModel, Field

from scrubjay_storage import schema
from scrubjay_storage.database import enter_schema
from scrubjay_storage.errors import Conflict, Invalid, Unfit

_FORMAT = 1
_MANIFEST = "manifest.json"
_CHUNK = 1 << 20
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


class Table(BaseModel):
    columns: list[str]
    rows: int


class _Header(BaseModel):
    """What every format starts with, so that a newer one is told from a damaged one."""

    format: int
    migration: int = Field(ge=1)


class BackupManifest(_Header):
    made_at: datetime
    tables: dict[str, Table]
    sequences: dict[str, int]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def write(owner_url: str, stream: IO[bytes]) -> BackupManifest:
    """One moment of the database. It holds up nothing but a migration."""
    with (
        schema.owning(owner_url, IsolationLevel.REPEATABLE_READ) as connection,
        ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        try:
            # Before any query, which would fix the snapshot ahead of a migration under way.
            connection.execute("lock table scrubjay.migrations in share mode")
        except (psycopg.errors.InvalidSchemaName, psycopg.errors.UndefinedTable):
            raise Invalid("This database holds no Scrubjay data, so there is no backup.") from None
        enter_schema(connection)
        # A row that a policy would hide is then an error, not a gap.
        connection.execute("set local row_security = off")
        schema.require_known(migration := schema.held(connection))
        made_at = connection.execute("select now()").fetchall()[0][0]
        tables = {
            name: Table(columns=columns, rows=_copy_out(connection, archive, name, columns))
            for name, columns in _columns(connection).items()
        }
        sequences = connection.execute(
            "select sequencename, last_value from pg_sequences"
            " where schemaname = 'scrubjay' and last_value is not null"
        ).fetchall()
        manifest = BackupManifest(
            format=_FORMAT,
            migration=migration,
            made_at=made_at,
            tables=tables,
            sequences=dict(sequences),
        )
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def inspect(stream: IO[bytes]) -> BackupManifest:
    """Reads all of it, and raises unless it is whole and this code can restore it."""
    try:
        with ZipFile(stream) as archive:
            text = archive.read(_MANIFEST)
            header = _Header.model_validate_json(text)
            schema.require_known(header.migration, "The backup")
            if header.format > _FORMAT:
                raise Unfit("The backup is in the format of a newer Scrubjay. Upgrade Scrubjay.")
            manifest = BackupManifest.model_validate_json(text)
            for name, table in manifest.tables.items():
                # Reading a member to its end checks its CRC.
                if sum(chunk.count(b"\n") for chunk in _chunks(archive, name)) != table.rows:
                    raise BadZipFile
    except _DAMAGE:
        raise Invalid("That file is damaged, cut short, or not a Scrubjay backup.") from None
    return manifest


def restore(
    owner_url: str, secret: str, stream: IO[bytes], manifest: BackupManifest, *, replace: bool
) -> None:
    """Loads an inspected backup and migrates it, all or nothing."""
    with schema.owning(owner_url) as connection, ZipFile(stream) as archive:
        schema.prepare(connection, secret)
        if schema.held(connection):
            _require_free(connection, replace)
            connection.execute("drop schema scrubjay cascade")
        schema.advance(connection, manifest.migration)
        _require_same_shape(connection, manifest)
        try:
            _load(connection, archive, manifest)
        except (psycopg.DataError, psycopg.IntegrityError) as error:
            raise Invalid(
                f"This Postgres refused the backup's rows, so nothing was changed: "
                f"{error.diag.message_primary}"
            ) from None
        schema.advance(connection)
        _index_vectors(connection)
        connection.execute(SQL("analyze {}").format(_listed(_columns(connection))))


def _columns(connection: Connection[Any]) -> dict[str, list[str]]:
    found = connection.execute("""
        select relname, array_agg(attname::text order by attnum)
        from pg_class as c join pg_attribute on attrelid = c.oid
        where relnamespace = 'scrubjay'::regnamespace and relkind = 'r'
          and attnum > 0 and not attisdropped and attgenerated = ''
        group by relname order by relname
    """)
    return dict(found.fetchall())


def _listed(names: Iterable[str]) -> Composed:
    return SQL(", ").join(map(Identifier, names))


def _copy_out(connection: Connection[Any], archive: ZipFile, table: str, columns: list[str]) -> int:
    query = SQL("copy scrubjay.{} ({}) to stdout").format(Identifier(table), _listed(columns))
    with (
        archive.open(f"{table}.tsv", "w", force_zip64=True) as member,
        io.BufferedWriter(member, _CHUNK) as rows,
        connection.cursor() as cursor,
    ):
        with cursor.copy(query) as copy:
            for row in copy:
                rows.write(row)
        return cursor.rowcount


def _chunks(archive: ZipFile, table: str) -> Iterator[bytes]:
    with archive.open(f"{table}.tsv") as member:
        while chunk := member.read(_CHUNK):
            yield chunk


def _require_free(connection: Connection[Any], replace: bool) -> None:
    # Work in hand would land on other rows of the same ids. Connections alone are no proof of
    # life, since a pooler keeps them open.
    running = connection.execute(
        """select distinct replace(usename, 'scrubjay_', '') from pulses join pg_stat_activity
               on usename = case when process = any(%s) then process else %s end
           where at > clock_timestamp() - interval '15 seconds' and datname = current_database()
           order by 1""",
        [[login.value for login in schema.Login], schema.Login.WORKER.value],
    ).fetchall()
    if running:
        kinds = ", ".join(row[0] for row in running)
        raise Conflict(f"Scrubjay is running on this database ({kinds}). Stop it, then restore.")
    connection.execute("lock table people, records in exclusive mode")
    # All else hangs on one of these, or is what Scrubjay writes by itself once started.
    people, records = connection.execute(
        "select (select count(*) from people), count(*) from records where origin <> 'canary'"
    ).fetchall()[0]
    if (people or records) and not replace:
        raise Conflict(
            f"The database is not empty (people: {people}, records: {records}), so nothing was "
            "changed. To discard all that it holds, add --replace."
        )


def _require_same_shape(connection: Connection[Any], manifest: BackupManifest) -> None:
    here = {name: set(columns) for name, columns in _columns(connection).items()}
    there = {name: set(table.columns) for name, table in manifest.tables.items()}
    if odd := sorted(name for name in here | there if here.get(name) != there.get(name)):
        raise Invalid(
            f"These tables of the backup are not as schema {manifest.migration} has them, so "
            f"nothing was changed: {', '.join(odd)}. Was its database altered by hand?"
        )


def _load(connection: Connection[Any], archive: ZipFile, manifest: BackupManifest) -> None:
    with _rules_suspended(connection):
        connection.execute(SQL("truncate {}").format(_listed(manifest.tables)))
        for name, table in manifest.tables.items():
            query = SQL("copy {} ({}) from stdin").format(Identifier(name), _listed(table.columns))
            with connection.cursor().copy(query) as copy:
                for chunk in _chunks(archive, name):
                    copy.write(chunk)
    for name, value in manifest.sequences.items():
        connection.execute("select setval(format('scrubjay.%%I', %s::text), %s)", [name, value])


@contextmanager
def _rules_suspended(connection: Connection[Any]) -> Iterator[None]:
    """Triggers would hash, count and audit anew, and tables refer to each other in circles.

    Only a superuser may disable a foreign key, so each is dropped, and checked when it is put back.
    Indexes too are quicker built afterwards.
    """
    steps = connection.execute("""
        with tables as (select oid::regclass as name from pg_class
                        where relnamespace = 'scrubjay'::regnamespace and relkind = 'r')
        select format('alter table %s disable trigger %I', name, tgname),
               format('alter table %s enable trigger %I', name, tgname)
        from tables join pg_trigger on tgrelid = name where not tgisinternal and tgenabled = 'O'
        union all
        select format('alter table %s drop constraint %I', name, conname),
               format('alter table %s add constraint %I %s', name, conname,
                      pg_get_constraintdef(c.oid))
        from tables join pg_constraint as c on conrelid = name where contype = 'f'
        union all
        select format('drop index %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
        from tables join pg_index on indrelid = name where not indisunique and not indisexclusion
    """).fetchall()
    connection.execute(";".join(suspend for suspend, _ in steps).encode())
    yield
    connection.execute(";".join(resume for _, resume in steps).encode())


def _index_vectors(connection: Connection[Any]) -> None:
    """Shown a model's vector and no passage, `store_vectors` just builds that model's index."""
    # Not in parallel, which wants more shared memory than containers are given.
    connection.execute("""
        set local maintenance_work_mem = '256MB'; set local max_parallel_maintenance_workers = 0
    """)
    samples = connection.execute("""
        select model, vector::text from embeddings
        where passage_id in (select min(passage_id) from embeddings group by model)
    """).fetchall()
    for model, vector in samples:
        connection.execute("select store_vectors(%s, '{}', %s)", [model, [vector]])
