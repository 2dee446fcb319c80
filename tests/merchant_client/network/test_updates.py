from types import SimpleNamespace
from typing import get_args

import pytest

from merchant_client.importers import import_rows
from merchant_client.network import backend, ledger
from merchant_client.network.updates import Updater, difference
from server import published
from server.snapshot import Snapshot
from shared.federation.steps import Storefront
from shared.membership import Amendment
from shared.ranking.blend import Blend
from shared.ranking.model import Model
from shared.ranking.query import Situation
from shared.ranking.request import ListRequest
from shared.ranking.scorers import Range
from tests.server.live import client, folder_bytes, live_coordinator


@pytest.fixture
def net(tmp_path):
    """A shop with four products, and its storefront at a real coordinator."""
    with live_coordinator(tmp_path) as coordinator:
        store = coordinator.join("deli")
        http = coordinator.http(backend.create_key(store))

        def shown():
            return "".join(item["product_id"] for item in http.get("/v1/rankings/cold-start").json()["items"])

        for id_ in "abcd":
            change(store, id_, product_name=f"Name of {id_}", category=f"Shelf {id_}")
        published.publish(coordinator.store, snapshot_of(store))
        yield SimpleNamespace(server=coordinator.store, store=store, shown=shown, update=Updater(store).update)


def change(store, id_, **fields):
    import_rows(store, "products", [{"product_id": id_, **fields}])


def snapshot_of(store):
    scorers = {"range": Range(source="cold_start", reason="From our range")}
    model = Model(scorers=scorers, blends=dict.fromkeys(get_args(Situation), Blend(weights={"range": 1})), now=0)
    catalogue = store.catalogue()
    public = catalogue.only(n for n, product in enumerate(catalogue.products) if not product.private)
    return Snapshot(
        storefronts={"deli": Storefront(catalogue=public, model=model, policy=store.policy().within(public))}
    )


def sent(store):
    return sum(entry.kind == "amendment" for entry in ledger.read(store)[1])


def test_stock_and_rules_reach_every_worker_in_one_message_without_rewriting_the_snapshot(net):
    other_worker, file = published.Serving(net.server.home), (net.server.home / published.FILE).stat()
    net.update()
    assert (net.shown(), other_worker.current().number, sent(net.store)) == ("abcd", 0, 0)
    change(net.store, "a", available=False)
    net.store.update_settings(rules={"pins": ["d"], "hidden_categories": ["shelf b"]})
    for _ in range(2):
        net.update()
    assert (net.shown(), sent(net.store)) == ("dc", 1)
    assert [item.product_id for item in other_worker.current().recommend("deli", ListRequest(), None)] == ["d", "c"]
    assert (net.server.home / published.FILE).stat().st_mtime_ns == file.st_mtime_ns
    change(net.store, "a", available=True)
    change(net.store, "c", category="Shelf b")
    net.update()
    assert net.shown() == "da"


def test_nothing_is_named_that_the_storefront_does_not_hold(net):
    change(net.store, "new-secret", available=False, category="Secret shelf")
    change(net.store, "renamed-secret", aliases="b", available=False)
    rules = {"pins": ["new-secret", "renamed-secret"], "hidden_categories": ["Secret shelf"]}
    net.store.update_settings(rules=rules)
    amendment = difference(net.store, client(net.store).shelf(""))
    assert (amendment.available, amendment.policy.pins) == ({"b": False}, ["b"])
    assert "secret" not in amendment.model_dump_json().lower()
    client(net.store).amend(Amendment(available={"stray": True}, withdrawn=["stray"]))
    assert b"stray" not in folder_bytes(net.server.home)


def test_changes_hold_over_a_round_that_was_under_way_but_not_over_the_next(net):
    published.begin_round(net.server)
    under_way = snapshot_of(net.store)
    change(net.store, "a", available=False)
    change(net.store, "b", private=True)
    net.store.update_settings(private_categories=["shelf c"])
    net.update()
    for _ in range(2):
        kept = folder_bytes(net.server.home)
        assert (net.shown(), [id_ for id_ in "abcd" if f"Name of {id_}".encode() in kept]) == ("d", ["a", "d"])
        published.publish(net.server, under_way)

    change(net.store, "b", private=False)
    published.begin_round(net.server)
    assert net.shown() == "d"
    published.publish(net.server, snapshot_of(net.store))
    assert net.shown() == "bd"


def test_a_change_is_sent_once_the_coordinator_is_back_and_again_if_it_lost_it(net, monkeypatch):
    updater, outdated = Updater(net.store), snapshot_of(net.store)
    updater.step()
    change(net.store, "a", available=False)
    with monkeypatch.context() as patch:
        patch.setattr(published, "serving", None)  # every request for it fails
        updater.step()
    assert (net.shown(), sent(net.store)) == ("abcd", 0)
    updater.step()
    assert net.shown() == "bcd"

    (net.server.home / published.AMENDMENTS).unlink()
    published.publish(net.server, outdated)
    assert net.shown() == "abcd"
    updater.update()
    assert net.shown() == "bcd"
