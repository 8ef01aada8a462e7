"""A pool of connections on which no wait is endless."""

from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool

T = TypeVar("T")

OPTIONS: dict[str, Any] = {
    # Prepared statements would not survive a transaction pooler.
    "prepare_threshold": None,
    "client_encoding": "utf8",
    "connect_timeout": 5,
    # A server that vanishes without a word is noticed during a long statement too.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
_SECONDS_TO_SHOW_LIFE = 3


class Connection(psycopg.Connection[Any]):
    """`statement_timeout` is kept by the server, and so is no help when that is frozen."""

    seconds: float = _SECONDS_TO_SHOW_LIFE

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or self.seconds)
        except psycopg.OperationalError as error:
            if error.sqlstate or self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
            # Closed here, or the pool would try to roll it back and wait again.
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer within {self.seconds:g} s") from None


def pool(url: str, size: int, patience: float) -> ConnectionPool[Connection]:
    return ConnectionPool(
        url,
        connection_class=Connection,
        min_size=1,
        max_size=size,
        timeout=patience,
        # The pool backs off without bound; giving up soon makes it try afresh instead.
        reconnect_timeout=3,
        check=_check,
        kwargs=OPTIONS,
        open=True,
    )


def _check(connection: Connection) -> None:
    connection.seconds = _SECONDS_TO_SHOW_LIFE
    ConnectionPool.check_connection(connection)
