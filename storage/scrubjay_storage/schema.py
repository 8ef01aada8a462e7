"""Migrations, and the login that each kind of process gets."""

import hmac
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import cache
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from scrubjay_migrations import migrations
from scrubjay_storage import connections, requirements
from scrubjay_storage.database import VECTOR_SCHEMA, enter_schema
from scrubjay_storage.errors import Unavailable, Unfit


class Login(StrEnum):
    API = "scrubjay_api"
    GATEWAY = "scrubjay_gateway"
    IMPORTER = "scrubjay_importer"
    OPERATOR = "scrubjay_operator"
    WORKER = "scrubjay_worker"


def _parts(url: str) -> dict[str, Any]:
    try:
        return conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        raise Unfit("The database URL is not of the form postgresql://user:pass@host/db.") from None


def socket_url(folder: str, database: str, user: str, password: str) -> str:
    return make_conninfo(host=folder, port=5432, dbname=database, user=user, password=password)


def is_service_login(url: str) -> bool:
    return _parts(url).get("user", "").partition(".")[0] in set(Login)


def password_in(url: str) -> str | None:
    return _parts(url).get("password")


def _password(secret: str, login: Login) -> str:
    # Derived, so that none is stored, and holding one reveals neither the others nor the owner's.
    return hmac.new(secret.encode(), login.encode(), "sha256").hexdigest()


def login_url(owner_url: str, secret: str, login: Login) -> str:
    user = login.value + _tenant(owner_url)
    return make_conninfo(owner_url, user=user, password=_password(secret, login))


@cache
def _tenant(url: str) -> str:
    """What a shared pooler wants after each user's name, as in Supabase's `postgres.PROJECT`."""
    given: str = _parts(url).get("user", "")
    if "." not in given:
        return ""
    # The dot may equally be part of the role's own name, which only the server knows.
    with _connect(url) as connection:
        role = connection.execute("select session_user").fetchall()[0][0]
    return given.removeprefix(role) if given.startswith(f"{role}.") else ""


@contextmanager
def _connect(url: str) -> Iterator[psycopg.Connection[Any]]:
    try:
        with psycopg.connect(url, autocommit=True, **connections.OPTIONS) as connection:
            yield connection
    except psycopg.OperationalError as error:
        raise Unavailable(f"Cannot use the database: {error}") from None
    except psycopg.errors.InsufficientPrivilege as error:
        raise Unfit(f"The database login lacks a right: {error.diag.message_primary}") from None


def reachable(url: str) -> bool:
    try:
        with _connect(url):
            return True
    except Unavailable:
        return False


def create_database(superuser_url: str, name: str, owner: str, password: str) -> None:
    """Give a new cluster an owner with no more rights than a managed service would."""
    with _connect(superuser_url) as connection:
        if not connection.execute("select from pg_roles where rolname = %s", [owner]).fetchall():
            connection.execute(
                sql.SQL("create role {} login createrole password {}").format(
                    sql.Identifier(owner), password
                )
            )
        if not connection.execute("select from pg_database where datname = %s", [name]).fetchall():
            connection.execute(
                sql.SQL("create database {} owner {}").format(*map(sql.Identifier, (name, owner)))
            )
    with _connect(make_conninfo(superuser_url, dbname=name)) as connection:
        connection.execute("create extension if not exists vector")


@contextmanager
def owning(
    owner_url: str, isolation: psycopg.IsolationLevel = psycopg.IsolationLevel.READ_COMMITTED
) -> Iterator[psycopg.Connection[Any]]:
    """One long transaction. Its locks and settings end with it, so a pooler can carry it."""
    with _connect(owner_url) as connection:
        connection.isolation_level = isolation
        with connection.transaction():
            connection.execute("""
                set local statement_timeout = 0;
                set local idle_in_transaction_session_timeout = 0
            """)
            yield connection


def migrate(owner_url: str, secret: str) -> list[str]:
    """Bring the schema up to date, all or nothing. Returns the migrations applied."""
    with owning(owner_url) as connection:
        prepare(connection, secret)
        return advance(connection)


def prepare(connection: psycopg.Connection[Any], secret: str) -> None:
    """Waits for any other migration, then sees to all that lies outside the schema."""
    connection.execute("select pg_advisory_xact_lock(hashtext('scrubjay migrate'))")
    requirements.require_server(connection)
    requirements.require_pgvector(connection)
    for login in Login:
        _ensure_login(connection, login, _password(secret, login))
    _open_pgvector(connection)
    enter_schema(connection)


def advance(connection: psycopg.Connection[Any], up_to: int | None = None) -> list[str]:
    number = held(connection)
    require_known(number)
    due = [m for m in migrations() if number < m.number <= (up_to or m.number)]
    if not due:
        return []
    connection.execute("""
        create schema if not exists scrubjay;
        create table if not exists scrubjay.migrations (
            number integer primary key, applied_at timestamptz not null default now());
        -- Waits for a backup, whose snapshot would show a rewritten table as empty.
        lock table migrations in row exclusive mode
    """)
    for migration in due:
        try:
            connection.execute(migration.sql.encode())
        except psycopg.Error as error:
            if connection.broken:
                raise
            raise Unfit(
                f"Migration {migration.name} failed, so nothing was changed: "
                f"{error.diag.message_primary}"
            ) from None
        connection.execute("insert into migrations values (%s)", [migration.number])
    # Postgres opens each new function to everyone; here each is granted by name.
    connection.execute(f"""
        revoke execute on all functions in schema scrubjay from public;
        grant usage on schema scrubjay to {", ".join(Login)};
        grant select on migrations to {", ".join(Login)}
    """)
    return [migration.name for migration in due]


def _ensure_login(connection: psycopg.Connection[Any], login: Login, password: str) -> None:
    owner, exists, foreign = connection.execute(
        """select quote_ident(current_user), to_regrole(%s) is not null, array(
               select rolname::text from pg_roles where rolname = any(%s)
                 and not pg_has_role(oid, 'member with admin option'))""",
        [login.value, [each.value for each in Login]],
    ).fetchall()[0]
    try:
        connection.execute(
            sql.SQL("{} role {} login password {}").format(
                sql.SQL("alter" if exists else "create"), sql.Identifier(login.value), password
            )
        )
    except psycopg.errors.InsufficientPrivilege:
        cure = f"alter role {owner} createrole"
        if foreign:
            # From Postgres 16, CREATEROLE reaches only the roles that one made or was given.
            cure += f"; grant {', '.join(foreign)} to {owner} with admin option"
        raise Unfit(
            f"The login {owner} may not {'manage the existing' if exists else 'create the'} login "
            f"{login}. Unless another Scrubjay uses this server, have its administrator run: {cure}"
        ) from None


def _open_pgvector(connection: psycopg.Connection[Any]) -> None:
    """Its schema may be closed to new logins, as Supabase's `extensions` is."""
    shut = f"""
        select {VECTOR_SCHEMA}::text, quote_ident(current_user)
        from unnest(%s::name[] || current_user) as login
        where not has_schema_privilege(login, {VECTOR_SCHEMA}, 'usage')
    """
    logins = [[login.value for login in Login]]
    if not (found := connection.execute(shut, logins).fetchall()):
        return
    name, owner = found[0]
    grant = f"grant usage on schema {name} to {', '.join(Login)}, {owner}"
    # A grant that one may not give can also pass with only a warning.
    with suppress(psycopg.errors.InsufficientPrivilege), connection.transaction():
        connection.execute(grant.encode())
    if connection.execute(shut, logins).fetchall():
        raise Unfit(
            f"pgvector is in the schema {name}, which {owner} may not open to Scrubjay's logins. "
            f"As the server's administrator, run: grant usage on schema {name} to {owner} "
            "with grant option"
        )


def held(connection: psycopg.Connection[Any]) -> int:
    """The number of the last migration applied, or 0."""
    # Not `to_regclass`, whose cache can miss what the migration we waited for has just made.
    made = "select from pg_tables where schemaname = 'scrubjay' and tablename = 'migrations'"
    if not connection.execute(made).fetchall():
        return 0
    latest = "select coalesce(max(number), 0) from scrubjay.migrations"
    return int(connection.execute(latest).fetchall()[0][0])


def require_known(number: int, holder: str = "The database") -> None:
    if number > migrations()[-1].number:
        raise Unfit(
            f"{holder} has schema {number}, from a newer Scrubjay; this one knows up to "
            f"{migrations()[-1].number}. Upgrade Scrubjay."
        )


def verify(url: str, login: Login) -> None:
    """Raise unless this is the right login, bound by row security, on the current schema."""
    with _connect(url) as connection:
        requirements.require_bound(connection)
        user = connection.execute("select session_user").fetchall()[0][0]
        if user != login:
            raise Unfit(f"This needs the database login {login}, and was given {user}.")
        number = held(connection)
    require_known(number)
    if number < migrations()[-1].number:
        raise Unavailable("The database schema is out of date. Run: scrubjay migrate")
