"""Connections, transactions and the identity that lasts for one of them."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, LiteralString, Self, TypeVar

import psycopg
from pgvector import HalfVector
from psycopg import sql
from psycopg.rows import class_row
from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from scrubjay_storage import connections, errors

T = TypeVar("T")
Query = LiteralString | sql.Composed

_REFUSALS = {
    "SJ400": errors.Invalid,
    "SJ401": errors.Unauthenticated,
    "SJ403": errors.Forbidden,
    "SJ404": errors.NotFound,
    "SJ409": errors.Conflict,
}

VECTOR_SCHEMA = "(select extnamespace::regnamespace from pg_extension where extname = 'vector')"
# So that dates and numbers read and write alike, whatever a server's defaults.
_SPELLING = {
    "timezone": "UTC",
    "datestyle": "ISO, MDY",
    "intervalstyle": "postgres",
    "extra_float_digits": "1",
}

USUAL_SECONDS = 30
LONG_SECONDS = 1800
"""For a statement whose work grows with a file, a scope or the whole memory."""

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def jsonb(value: Any) -> Jsonb:
    return Jsonb(value, partial(json.dumps, default=str))


def halfvec(vector: Sequence[float]) -> str:
    """As text, since registering the type needs a search path that outlasts a transaction."""
    return str(HalfVector(list(vector)).to_text())


def from_json(shape: type[T], value: Any) -> T:
    parsed: T = _adapter(shape).validate_python(value)
    return parsed


def enter_schema(
    connection: psycopg.Connection[Any], identity: Mapping[str, str] | None = None
) -> None:
    """For this transaction alone, since a pooler hands the session to another client after it."""
    connection.execute(
        f"""select set_config('search_path',
                              concat_ws(', ', 'scrubjay', {VECTOR_SCHEMA}, 'pg_temp'), true)
            union all select set_config(key, value, true) from json_each_text(%s)""",
        [json.dumps({**_SPELLING, **(identity or {})})],
    )


class Transaction:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection

    def execute(self, query: Query, parameters: Any = None) -> psycopg.Cursor[Any]:
        return self._connection.execute(query, _bounded(parameters))

    def rows(self, shape: type[T], query: Query, /, **parameters: Any) -> list[T]:
        with self._connection.cursor(row_factory=class_row(shape)) as cursor:
            return cursor.execute(query, _bounded(parameters)).fetchall()

    def row(self, shape: type[T], query: Query, /, **parameters: Any) -> T:
        return self.rows(shape, query, **parameters)[0]

    def call(self, function: str, *arguments: Any) -> Any:
        """Run one of the schema's functions and return its value."""
        query = _invocation("select {}({})", function, len(arguments))
        return self.execute(query, arguments).fetchall()[0][0]

    def call_rows(self, shape: type[T], function: str, *arguments: Any) -> list[T]:
        with self._connection.cursor(row_factory=class_row(shape)) as cursor:
            query = _invocation("select * from {}({})", function, len(arguments))
            return cursor.execute(query, _bounded(arguments)).fetchall()


def _bounded(parameters: Any) -> Any:
    values = parameters.values() if isinstance(parameters, Mapping) else parameters or ()
    if any(isinstance(value, int) and value.bit_length() > 63 for value in values):
        raise errors.Invalid("That number is too large: it may have at most 18 digits.")
    return parameters


def _invocation(form: LiteralString, function: str, count: int) -> sql.Composed:
    # Bound rather than quoted in: a login can read the text of its other sessions' statements.
    slots = sql.SQL(", ").join([sql.Placeholder()] * count)
    return sql.SQL(form).format(sql.Identifier(function), slots)


def _translated(error: psycopg.Error) -> Exception:
    message, state = error.diag.message_primary or str(error), error.sqlstate or ""
    if refusal := _REFUSALS.get(state):
        return refusal(message)
    if isinstance(error, psycopg.DataError):
        return errors.Invalid(message)
    # The driver counts these as outages, but they would fail the same way for ever.
    if state.startswith("54"):
        return errors.Invalid("a name, path or text in it is too long to store")
    if isinstance(error, psycopg.errors.DiskFull | psycopg.errors.ReadOnlySqlTransaction):
        return errors.Full(f"The database cannot be written to: {message}")
    if isinstance(error, psycopg.OperationalError):
        return errors.Unavailable(f"The database is unavailable: {message}")
    return error


class Database:
    """A pool of connections under one login. `seconds` is how long a statement may take."""

    def __init__(
        self, url: str, *, size: int = 4, patience: float = 5, seconds: float = USUAL_SECONDS
    ) -> None:
        self._url = url
        self._seconds = seconds
        self._pool = connections.pool(url, size, patience)

    def apart(self, size: int, seconds: float) -> "Database":
        """Connections of the same login, which nothing done on this pool can use up."""
        return Database(self._url, size=size, seconds=seconds)

    @contextmanager
    def transaction(
        self, identity: Mapping[str, str] | None = None, *, long: bool = False
    ) -> Iterator[Transaction]:
        seconds = LONG_SECONDS if long else self._seconds
        try:
            with self._pool.connection() as connection:
                # The server gets to give up first, which leaves the connection usable.
                connection.seconds = seconds + 1
                enter_schema(connection, {**(identity or {}), "statement_timeout": f"{seconds}s"})
                yield Transaction(connection)
        except psycopg.Error as error:
            raise _translated(error) from None
        except UnicodeEncodeError:
            raise errors.Invalid("The text is not valid Unicode.") from None

    def as_agent(self, token: str) -> "Actor":
        return Actor(self, {"scrubjay.token": token})

    def as_person(self, person_id: int | None) -> "Actor":
        return Actor(self, {}).as_person(person_id)

    def managing(self, *, long: bool = False) -> AbstractContextManager[Transaction]:
        """Opens the directory, and no content, to the operator's login."""
        return self.transaction({"scrubjay.managing": "on"}, long=long)

    def on_platform(self, platform: str) -> "Actor":
        return Actor(self, {"scrubjay.platform": platform})

    def close(self) -> None:
        self._pool.close(timeout=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True)
class Actor:
    """An identity. Postgres works out what it may read afresh in each statement, and what an
    audience may in each transaction."""

    database: Database
    identity: Mapping[str, str] = field(repr=False)

    def transaction(self, *, long: bool = False) -> AbstractContextManager[Transaction]:
        return self.database.transaction(self.identity, long=long)

    def _with(self, name: str, value: str) -> "Actor":
        return Actor(self.database, {**self.identity, f"scrubjay.{name}": value})

    def as_person(self, person_id: int | None) -> "Actor":
        return self._with("person", "" if person_id is None else str(person_id))

    def managing(self, *, long: bool = False) -> AbstractContextManager[Transaction]:
        """Opens the directory, if this person is an admin."""
        return self._with("managing", "on").transaction(long=long)

    def among_expired(self) -> "Actor":
        """Finds only memories that have run out."""
        return self._with("expired", "on")

    def aside(self, what: str) -> "Actor":
        """Reads only the canary's scope, or the one that an audit entry opens to this admin."""
        return self._with("aside", what)

    def deciding_by_cli(self) -> "Actor":
        return self._with("cli_decisions", "on")

    def before(self, platform: str, accounts: Collection[str], *, public: bool) -> "Actor":
        """Narrowed to what this whole audience may read too."""
        audience = json.dumps({"platform": platform, "accounts": list(accounts), "public": public})
        return self._with("audience", audience)

    def within(self, scope: str | None) -> "Actor":
        """Narrowed to one scope and `system`."""
        return self._with("within", scope or "")

    @property
    def narrowed_to(self) -> str | None:
        return self.identity.get("scrubjay.within") or None


Manager = Database | Actor
"""The operator, or an admin in chat."""
