"""A plain connection to a SQLite file. It needs no SQLAlchemy, which takes a third of a second to import."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from shared.errors import UserError

BUSY_SECONDS = 120


def connect(path: Path) -> sqlite3.Connection:
    """It begins no transaction by itself, and any one thread at a time may use it."""
    connection = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    for setting in ("synchronous = FULL", "secure_delete = ON", "foreign_keys = ON", "temp_store = MEMORY"):
        connection.execute(f"PRAGMA {setting}")
    return connection


def revisions(migrations: Path) -> list[str]:
    return sorted(file.name[:4] for file in migrations.rglob("[0-9][0-9][0-9][0-9]*.py"))


def is_ready(path: Path, migrations: Path) -> bool:
    """If not, `open_database` makes it so or says what is wrong."""
    if path.exists():
        with suppress(sqlite3.Error), closing(connect(path)) as db:
            found = db.execute("SELECT version_num, journal_mode FROM alembic_version, pragma_journal_mode").fetchone()
            return bool(found == (revisions(migrations)[-1], "wal"))
    return False


def name_the_cause(error: sqlite3.Error, what: str) -> None:
    """A database that is full, busy or read-only is no fault of the program's, and the caller may try again."""
    if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY")):
        raise UserError(f"cannot use {what}: {error}", 503) from error
