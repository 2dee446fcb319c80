import zipfile

import numpy as np
import pytest

from merchant_client.network import backend
from server import attempts, backup, members, published
from server.snapshot import Snapshot
from server.store import Store, sqlite_url
from shared.errors import UserError
from shared.federation.taste_table import WIDTH, TasteTable
from shared.web.keys import digest
from tests.databases import KINDS, database
from tests.server.light import storefront
from tests.server.live import live_coordinator


@pytest.mark.parametrize("kind", KINDS)
def test_a_backup_restores_into_either_database(coordinator, tmp_path, kind):
    old, file = coordinator.store, tmp_path / "network.zip"
    key, _ = backend.create_key(coordinator.join("deli")), coordinator.join("florist")
    attempts.finish(old, attempts.request(old).id, round=1)
    table = TasteTable(salt=bytes(16), cells=np.ones((2, WIDTH)))
    published.publish(old, Snapshot(number=1, table=table, storefronts={"deli": storefront(["ham"])}))
    backup.backup(old, file)
    assert not file.stat().st_mode & 0o077

    with database(kind) as url:
        home = tmp_path / "new" / "coordinator"
        backup.restore(new := Store(home, url or sqlite_url(home)), file)
        assert [shop.model_dump() for shop in new.shops()] == [shop.model_dump() for shop in old.shops()]
        assert (new.token_seed(), published.load(home).table) == (old.token_seed(), None)
        assert members.authenticate(new, digest(key), "coordinator").name == "deli"
        with pytest.raises(UserError, match="already a network"):
            backup.restore(new, file)
        new.engine.dispose()
        with live_coordinator(home.parent, database=url) as again:
            assert again.authority.certificate.read_bytes() == coordinator.authority.certificate.read_bytes()
            assert again.http(key).get("/v1/rankings/cold-start").json()["items"][0]["product_id"] == "ham"
            again.join("newcomer")
            assert (len(again.store.shops()), attempts.request(again.store).id) == (3, 2)


def test_a_backup_replaces_only_a_backup_of_the_same_network(coordinator, tmp_path):
    store = coordinator.store
    for _ in range(2):
        backup.backup(store, tmp_path / "network.zip")
    with live_coordinator(tmp_path / "other") as other, pytest.raises(UserError, match="no backup of this network"):
        backup.backup(other.store, tmp_path / "network.zip")
    with pytest.raises(UserError, match="no backup of this network"):
        backup.backup(store, store.home / "ca.key")


def test_a_damaged_backup_restores_nothing(tmp_path):
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("ca.pem", "")
    (tmp_path / "cut.zip").write_bytes(b"PK")
    store = Store(tmp_path / "home", sqlite_url(tmp_path / "home"))
    for name in ("other.zip", "cut.zip"):
        with pytest.raises(UserError, match="no backup of a network"):
            backup.restore(store, tmp_path / name)
    assert (store.is_set_up(), (store.home / "ca.pem").exists()) == (False, False)
    store.engine.dispose()
