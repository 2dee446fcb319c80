"""Plain sqlite3 connections from the store's pool."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import cast

from sqlalchemy import Engine, PoolProxiedConnection

from merchant_client.store.sql import Db
from shared.errors import UserError


@contextmanager
def pooled(engine: Engine) -> Iterator[Db]:
    with closing(engine.raw_connection()) as connection:  # the pool rolls back what is left open
        try:
            yield cast(Db, connection.driver_connection)
        except sqlite3.OperationalError as error:
            _name_the_cause(error)
            raise


class Glancing:
    """One connection that threads take turns with, for short reads outside any transaction.

    Fetching one from the pool takes longer than such a read.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self._lock = engine, threading.RLock()
        self._held: tuple[PoolProxiedConnection, Db] | None = None

    def __enter__(self) -> Db:
        self._lock.acquire()
        try:
            if self._held is None:
                connection = self._engine.raw_connection()
                self._held = connection, cast(Db, connection.driver_connection)
        except BaseException:
            self._lock.release()
            raise
        return self._held[1]

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._lock.release()
        if isinstance(error, sqlite3.OperationalError):
            _name_the_cause(error)

    def close(self) -> None:
        with self._lock:
            if self._held:
                self._held[0].close()
            self._held = None


def _name_the_cause(error: sqlite3.OperationalError) -> None:
    if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY")):
        raise UserError(f"cannot use the shop's database: {error}", 503) from error
