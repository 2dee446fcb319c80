"""Backing up a shop, and restoring it, while its agent runs.

A restore takes the shop's data back in time. It does not take back a promise: whoever was forgotten or opted out
since, whatever was made private, revoked keys, the ledger and the record of pair sums all stay as they are now.
"""

import hashlib
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from merchant_client.artefacts import PairSums, ShopModel
from merchant_client.cut_offs import CutOffs, used_up_pair_sums
from merchant_client.network import ledger, membership
from merchant_client.reviews.records import Notes
from merchant_client.season import Cohorts
from merchant_client.store import Store, restoring
from merchant_client.store.sql import scalar
from shared.errors import UserError
from shared.files import write_atomically

DATABASE = "shop.db"
BY_CUSTOMER = (Cohorts.file, CutOffs.file)
"""Without these, the next round would regroup the cohorts and let in a part of a batch. They go by the database's
numbers for customers, so they replace those of another database."""
FILES = (membership.FILE, PairSums.file, ledger.TOTALS, Notes.file, *BY_CUSTOMER)
"""Models and the network's tables are left out: training and the next round make them again."""


def backup(store: Store, path: Path) -> None:
    """Write one zip file, readable by its owner alone. It replaces only an earlier backup of the same shop."""
    if path.resolve().is_relative_to(store.home.resolve()):
        raise UserError("keep the backup outside the shop's folder, where it would outlive `forget` but not the disk")
    if path.is_dir() or not path.parent.is_dir():
        raise UserError(f"cannot write {path}: name a file in a folder that exists")
    mark = _mark(store)
    if path.exists() and path.stat().st_size and _mark_on(path) != mark:
        raise UserError(f"{path} exists and is no backup of this shop: choose another name, or `restore` it")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".highstreet-") as folder:
        copy, draft = Path(folder, DATABASE), Path(folder, "backup.zip")
        with store.reading() as db, closing(sqlite3.connect(copy)) as target:
            db.backup(target)
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = mark
            for file in (copy, *(store.home / name for name in FILES)):
                if file.exists():
                    archive.write(file, file.name)
        draft.replace(path)


def restore(store: Store, path: Path) -> bool:
    """Replace the shop's data in one transaction. False if the backup was made from another database than this one,
    which therefore cannot know what was promised since.
    """
    with tempfile.TemporaryDirectory(prefix="highstreet-") as name:
        folder = Path(name)
        _unpack(path, folder)
        with (
            Store(folder) as saved,
            saved.reading() as old,
            FileLock(store.home / "training.lock"),  # so that no training on the replaced data ends after this
            membership.changing(store.home),
            store.writing() as db,
        ):
            same: bool = scalar(old, "SELECT salt FROM shop") == scalar(db, "SELECT salt FROM shop")
            moving = not same and not (store.home / membership.FILE).exists()
            restoring.replace_data(db, old, same, moving)
            _restore_files(store.home, folder, same, moving)
    store.wipe_deleted()
    return same


def _mark(store: Store) -> bytes:
    """Tells this shop's backups from other files."""
    with store.reading() as db:
        return hashlib.sha256(scalar(db, "SELECT salt FROM shop")).hexdigest()[:16].encode()


def _mark_on(path: Path) -> bytes | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment
    except zipfile.BadZipFile:
        return None


def _unpack(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            for name in (DATABASE, *set(FILES).intersection(archive.namelist())):
                with archive.open(name) as packed, (folder / name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
        with closing(sqlite3.connect(folder / DATABASE)) as db:
            if scalar(db, "PRAGMA quick_check") != "ok" or not scalar(db, "SELECT salt FROM shop"):
                raise sqlite3.DatabaseError
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, sqlite3.DatabaseError) as error:
        raise UserError(f"{path} is damaged, or is no backup of a shop") from error


def _restore_files(home: Path, folder: Path, same: bool, moving: bool) -> None:
    """Files that are still in use stay. If the count of pair sums was lost, every order so far counts as used up."""
    missing = {name for name in FILES if not (home / name).exists()}
    saved = {name for name in FILES if (folder / name).exists()}
    if PairSums.file in missing and (PairSums.file in saved or (membership.FILE in saved and not same)):
        used_up_pair_sums().keep(home)
    wanted = missing & {Notes.file, *BY_CUSTOMER, *((membership.FILE, ledger.TOTALS) if moving else ())}
    for name in saved & (wanted if same else wanted.union(BY_CUSTOMER)):
        write_atomically(home / name, (folder / name).read_bytes())
    (home / ShopModel.file).unlink(missing_ok=True)  # it may know products by numbers that are now free again
