"""A network in one file: its database, whichever kind it is, its keys, and the storefronts.

The taste table is left out, since each round is to delete the one before.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import func, select
from sqlmodel import Session

from server import published
from server.store import DATABASE, TOKEN_SEED, Store, network, sqlite_url
from server.tables import Table
from shared.errors import UserError
from shared.files import write_atomically

KEYS = ("ca.key", "ca.pem", TOKEN_SEED)


def backup(store: Store, path: Path) -> None:
    """The coordinator may be running. It replaces only an earlier backup of the same network."""
    if path.is_dir() or not path.parent.is_dir():
        raise UserError(f"cannot write {path}: name a file in a folder that exists")
    if path.exists() and path.stat().st_size and _authority_in(path) != (store.home / "ca.pem").read_bytes():
        raise UserError(f"{path} exists and is no backup of this network: choose another name")
    with TemporaryDirectory(prefix="highstreet-") as name:
        with _saved(Path(name)) as saved, store.writing() as source, saved.writing() as target:
            network(source)
            _copy(source, target)
        files = {DATABASE: Path(name, DATABASE).read_bytes()}
    files |= {name: (store.home / name).read_bytes() for name in KEYS}
    if snapshot := published.Serving(store.home).current():
        files[published.FILE] = snapshot.model_copy(update={"table": None}).pack()
    if (store.home / published.PAIRS).exists():
        files[published.PAIRS] = (store.home / published.PAIRS).read_bytes()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    write_atomically(path, buffer.getvalue())


def restore(store: Store, path: Path) -> None:
    """Into a database with no network. The rows go in last, so one that is cut short can be run again."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = {DATABASE, *KEYS} | {published.FILE, published.PAIRS}.intersection(archive.namelist())
            files = {name: archive.read(name) for name in names}
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise UserError(f"{path} is damaged, or is no backup of a network") from error
    if store.is_set_up():
        raise UserError("there is already a network here: restore into a new folder and an empty database")
    if any((store.home / name).exists() and (store.home / name).read_bytes() != files[name] for name in KEYS):
        raise UserError(f"{store.home} holds another network's keys: restore into a new folder")
    with TemporaryDirectory(prefix="highstreet-") as folder:
        write_atomically(Path(folder, DATABASE), files.pop(DATABASE))
        with _saved(Path(folder)) as saved, saved.reading() as source, store.writing() as target:
            for name, content in files.items():
                write_atomically(store.home / name, content)
            _copy(source, target)


def _authority_in(path: Path) -> bytes | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read("ca.pem")
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError):
        return None


@contextmanager
def _saved(folder: Path) -> Iterator[Store]:
    """The backup's SQLite database. Opening it brings an older backup's tables up to date."""
    saved = Store(folder, sqlite_url(folder))
    try:
        yield saved
    finally:
        saved.engine.dispose()


def _copy(source: Session, target: Session) -> None:
    reader, writer = source.connection(), target.connection()
    for table in Table.metadata.sorted_tables:
        if table.name == "login" or not (rows := reader.execute(table.select()).mappings().all()):
            continue
        writer.execute(table.insert(), list(map(dict, rows)))
        if writer.dialect.name == "postgresql" and "id" in table.c:
            writer.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
