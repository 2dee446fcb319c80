"""What is being served: the snapshot, and the amendments that shops have made to their storefronts since.

The snapshot is one file, so that replacing it is atomic and deletes the old taste table. Amendments are in a small
file of their own. They are kept until the next round begins, so they also hold over a round that was under way.
"""

import logging
import threading
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from server.snapshot import Snapshot
from server.store import Store
from shared.errors import WouldWaitError
from shared.federation.commons import PairTables
from shared.files import version_of, write_atomically
from shared.membership import Amendment, Message
from shared.packing import UnreadableError

FILE = "snapshot.npz"
AMENDMENTS = "amendments.json"
PAIRS = "pairs.npz"

log = logging.getLogger(__name__)


class _Amendments(Message):
    shops: dict[str, Amendment]


def load(home: Path) -> Snapshot | None:
    """None before the first round, or if the file is damaged, which the next round mends."""
    try:
        return Snapshot.load(home / FILE)
    except FileNotFoundError:
        return None
    except UnreadableError as error:
        log.error("%s", error)
        return None


def begin_round(store: Store) -> Snapshot | None:
    """The snapshot, with the amendments so far folded into it. This round's storefronts will be later."""
    with _lock(store):
        snapshot = load(store.home)
        if snapshot and _amendments(store.home):
            snapshot = _save(store, snapshot)
        (store.home / AMENDMENTS).unlink(missing_ok=True)
    return snapshot


def keep_pairs(home: Path, pairs: PairTables) -> None:
    """Apart from the snapshot, since shops cannot sum them again whenever a round fails or that file is lost."""
    pairs.save(home / PAIRS)


def with_kept_pairs(home: Path, snapshot: Snapshot) -> Snapshot:
    try:
        pairs = PairTables.load(home / PAIRS)
    except (FileNotFoundError, UnreadableError):
        return snapshot
    return snapshot.model_copy(update={"commons": snapshot.commons.model_copy(update={"pairs": pairs})})


def publish(store: Store, snapshot: Snapshot) -> None:
    with _lock(store):
        _save(store, snapshot)


def amend(store: Store, shop: str, amendment: Amendment) -> None:
    """Products that the shop's storefront does not hold are passed over."""
    with _lock(store):
        snapshot = serving(store.home).current()
        if snapshot is None or shop not in snapshot.storefronts:
            return
        shelf, amendments = snapshot.shelf(shop), _amendments(store.home)
        held = Amendment(
            available={id_: now for id_, now in amendment.available.items() if id_ in shelf.categories},
            withdrawn=[id_ for id_ in amendment.withdrawn if id_ in shelf.categories],
            policy=amendment.policy and shelf.amended(amendment).policy,
        )
        _keep(store.home, amendments | {shop: amendments.get(shop, Amendment()).then(held)})
        if held.withdrawn:
            _save(store, snapshot)


def withdraw_former_members(store: Store) -> None:
    with _lock(store):
        if snapshot := load(store.home):
            snapshot = _save(store, snapshot)
            if amendments := _amendments(store.home):
                _keep(store.home, {shop: amendments[shop] for shop in amendments.keys() & snapshot.storefronts})


class Serving:
    """The latest readable snapshot with its amendments, whichever process wrote them."""

    def __init__(self, home: Path) -> None:
        self._home, self._lock = home, threading.Lock()
        self._files = {name: str(home / name) for name in (FILE, AMENDMENTS)}
        self._versions: dict[str, object] = {}
        self._snapshot: Snapshot | None = None
        self._amendments: dict[str, Amendment] = {}

    def current(self, wait: bool = True) -> Snapshot | None:
        if not wait:
            if self._lock.locked() or any(
                version_of(file) != self._versions.get(name) for name, file in self._files.items()
            ):
                raise WouldWaitError
            return self._snapshot if self._versions.get(FILE) else None
        with self._lock:
            applied = self._amendments
            if self._has_changed(AMENDMENTS):  # first, as they are deleted only once the snapshot holds them
                self._amendments = _amendments(self._home)
            if self._has_changed(FILE) and (snapshot := load(self._home)):
                self._snapshot, applied = snapshot, {}
            if self._snapshot and applied is not self._amendments:
                new = {shop: each for shop, each in self._amendments.items() if each != applied.get(shop)}
                self._snapshot = self._snapshot.amended(new)
            return self._snapshot if self._versions[FILE] else None

    def _has_changed(self, name: str) -> bool:
        before, self._versions[name] = self._versions.get(name), version_of(self._files[name])
        return self._versions[name] != before


@lru_cache(maxsize=1)
def serving(home: Path) -> Serving:
    """One for all of a process's routes, since a snapshot is large."""
    return Serving(home)


def _save(store: Store, snapshot: Snapshot) -> Snapshot:
    """Amended, and without the storefronts of shops that have left, even in the middle of the round."""
    snapshot = snapshot.amended(_amendments(store.home))
    for shop in snapshot.storefronts.keys() - {shop.handle for shop in store.shops()}:
        snapshot = snapshot.without(shop)
    for draft in store.home.glob(f".{FILE}.*"):  # left by a process that was killed as it wrote
        draft.unlink()
    snapshot.save(store.home / FILE)
    return snapshot


def _amendments(home: Path) -> dict[str, Amendment]:
    """Empty if the file is damaged: each agent sees that its storefront differs, and sends its own again."""
    try:
        return _Amendments.model_validate_json((home / AMENDMENTS).read_bytes()).shops
    except (FileNotFoundError, ValueError):
        return {}


def _keep(home: Path, amendments: dict[str, Amendment]) -> None:
    write_atomically(home / AMENDMENTS, _Amendments(shops=amendments).model_dump_json().encode())


def _lock(store: Store) -> FileLock:
    return FileLock(store.home / "snapshot.lock")
