"""Plain SQL on sqlite3, for the paths that are too hot or too large for the ORM."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

Db = sqlite3.Connection
DAY = 86_400

ANY = "(SELECT value FROM json_each(?))"
"""`column IN {ANY}` takes a list of any length, made with `listed`."""

_ROWS_A_STATEMENT = 100
_LARGE_CACHE_KB = 64_000


def listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def timestamp(column: str) -> str:
    """A column of seconds as the `timestamp` that exports show, or NULL where it is 0."""
    return f"strftime('%Y-%m-%dT%H:%M:%SZ', nullif({column}, 0), 'unixepoch') AS timestamp"


def scalar(db: Db, query: str, *parameters: object) -> Any:
    row = db.execute(query, parameters).fetchone()
    return row[0] if row else None


@contextmanager
def large_cache(db: Db) -> Iterator[None]:
    """For bulk writes. With SQLite's 2 MB, every insert into a large index writes one page out and reads another."""
    usual = scalar(db, "PRAGMA cache_size")
    db.execute(f"PRAGMA cache_size = -{_LARGE_CACHE_KB}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA cache_size = {usual}")


def insert(db: Db, table: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Insert many rows to a statement, which halves the time that `executemany` takes."""
    start, marks = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ", f"({', '.join('?' * len(columns))})"
    values = chain.from_iterable(rows)
    while batch := tuple(islice(values, _ROWS_A_STATEMENT * len(columns))):
        db.execute(start + ", ".join([marks] * (len(batch) // len(columns))), batch)
