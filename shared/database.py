"""Opening a database, and bringing its tables up to date.

A folder of migrations holds Alembic revisions named `0001_what_it_does.py`, whose `revision` is that number.
This module is the Alembic environment for all of them.
"""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, OperationalError

from shared import sqlite
from shared.errors import UserError

_MIGRATION_LOCK = 0x48696768  # names our advisory lock in PostgreSQL


def open_database(url: str, migrations: Path) -> Engine:
    """An engine for a SQLite or PostgreSQL database, created or upgraded as needed.

    On SQLite every transaction takes the write lock as it begins, so what it read still holds when it writes.
    To read without waiting for writers, use `read_only(engine)`.
    """
    try:
        address = make_url(url.replace("postgres://", "postgresql://", 1))
        engine = _sqlite(url) if address.get_backend_name() == "sqlite" else create_engine(address, pool_pre_ping=True)
    except ArgumentError as error:
        raise UserError("the database URL must start with sqlite:/// or postgresql://") from error
    except ModuleNotFoundError as error:
        raise UserError(f"this database needs the {error.name} package, which is not installed") from error
    try:
        _upgrade(engine, migrations)
    except BaseException as error:
        engine.dispose()
        if isinstance(error, DBAPIError):
            raise UserError(f"cannot open the database {address.database}: {error.orig}") from error
        raise
    event.listen(engine, "handle_error", _name_the_cause)
    return engine


def read_only(engine: Engine) -> Engine:
    """The same database, for transactions that only read and so take no lock."""
    return engine.execution_options(read_only=True)


def _name_the_cause(context: ExceptionContext) -> None:
    """A database that is full, busy or down is no fault of the program's, and the caller may try again."""
    error = context.original_exception
    if isinstance(context.sqlalchemy_exception, DataError):
        raise UserError("the database cannot hold one of these values") from error
    if context.is_pre_ping or not isinstance(context.sqlalchemy_exception, OperationalError):
        return
    if not isinstance(error, sqlite3.Error):  # its text names the database's host
        raise UserError(f"cannot use the database: {type(error).__name__}", 503) from error
    sqlite.name_the_cause(error, "the database")


def _sqlite(url: str) -> Engine:
    path = Path(make_url(url).database or "")
    engine = create_engine(url, creator=partial(sqlite.connect, path), max_overflow=-1)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql(
            "BEGIN" if connection.get_execution_options().get("read_only") else "BEGIN IMMEDIATE"
        )

    with FileLock(f"{path}.lock", mode=0o600):  # SQLite refuses, rather than waits, when two switch to WAL at once
        if not path.exists():
            path.touch(mode=0o600)
        try:
            with closing(sqlite.connect(path)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.Error as error:
            raise UserError(f"cannot open the database {path}: {error}") from error
    return engine


def _upgrade(engine: Engine, migrations: Path) -> None:
    revisions = sqlite.revisions(migrations)
    with read_only(engine).connect() as connection:
        exists = inspect(connection).has_table("alembic_version")
        current = connection.scalar(text("SELECT version_num FROM alembic_version")) if exists else None
    if current == revisions[-1]:
        return
    if current and current not in revisions:
        raise UserError(f"the database {engine.url.database} was written by a newer Highstreet: upgrade this one")

    from alembic.migration import MigrationContext
    from alembic.operations import Operations
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(migrations, version_locations=[migrations], recursive_version_locations=True)
    with engine.begin() as connection:
        if engine.name == "postgresql":
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
        steps = {"fn": lambda heads, _: scripts._upgrade_revs("head", heads), "script": scripts}
        context = MigrationContext.configure(connection, opts=steps)
        with Operations.context(context):
            context.run_migrations()
