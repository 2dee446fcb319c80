"""Plain sqlite3 connections to the store."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from merchant_client.store.sql import Db
from shared.sqlite import connect, name_the_cause

MOST_IDLE = 4
_WHAT = "the shop's database"


class Pool:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[Db] = []

    @contextmanager
    def connection(self) -> Iterator[Db]:
        """What is left uncommitted is rolled back."""
        try:
            db = self.take()
            try:
                yield db
            finally:
                db.rollback()
                self._idle.append(db)
                self.close(keep=MOST_IDLE)
        except sqlite3.OperationalError as error:
            name_the_cause(error, _WHAT)
            raise

    def take(self) -> Db:
        try:
            return self._idle.pop()
        except IndexError:
            return connect(self._path)

    def close(self, keep: int = 0) -> None:
        while len(self._idle) > keep:
            self.take().close()


class Glancing:
    """One connection that threads take turns with, for short reads outside any transaction.

    Borrowing one from the pool takes as long as such a read.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool, self._lock = pool, threading.RLock()
        self._db: Db | None = None

    def __enter__(self) -> Db:
        self._lock.acquire()
        try:
            self._db = self._db or self._pool.take()
        except BaseException:
            self._lock.release()
            raise
        return self._db

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._lock.release()
        if isinstance(error, sqlite3.OperationalError):
            name_the_cause(error, _WHAT)

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None
