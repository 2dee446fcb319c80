import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import Session, select

from merchant_client.data import NOBODY
from merchant_client.importers import import_rows
from merchant_client.store import Store
from merchant_client.store.dataset import load
from merchant_client.store.store import MIGRATIONS
from merchant_client.store.tables import SlotToken, Table
from shared.database import open_database
from shared.errors import UserError
from shared.ranking.history import Action
from shared.ranking.request import Customer

INES = {"email": "ines@example.org"}


def line(order, product, time, **rest):
    return {"order_id": order, "product_id": product, "timestamp": f"2026-01-{time}", **rest}


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "a shop?") as store:
        yield store


def test_migrations_and_tables_agree(store):
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []


def test_lists_and_status_need_no_orm(store):
    script = f"""
import pathlib, sys
from merchant_client import importers, lists
from merchant_client.service.status import read_status
from merchant_client.store import Store
read_status(Store(pathlib.Path({str(store.home)!r})))
assert "sqlalchemy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_serving_and_the_api_need_no_pandas(store):
    script = f"""
import pathlib, sys
from merchant_client.importers import import_rows
from merchant_client.store import Store
import_rows(Store(pathlib.Path(sys.argv[1])), "orders", [{line(1, "tea", "05")}])
print({{"pandas", "alembic", "pyarrow"}} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", script, store.home], text=True) == "set()\n"


def test_history_and_training_data_agree(store):
    orders = [line(2, "jam", "07 12:00", **INES), line(1, "tea", "05 06:00", **INES, location="Kiosk")]
    orders += [line(1, "jam", "05 07:00", **INES), line(1, "tea", "05 08:00", **INES, quantity=2)]
    orders += [line(3, "tea", "08"), line(4, "tea", "09", **INES, status="failed")]
    import_rows(store, "orders", orders)
    import_rows(store, "reviews", [{"product_id": "tea", "title": "Good", "text": "Strong", **INES}])
    import_rows(store, "events", [line(None, "jam", "06", event="cart", **INES)])
    ines, data = store.find_customer(Customer(**INES)), load(store)

    assert data.purchases.to_numpy().tolist() == [
        [0, ines, 0, 20458.25, 1, "Kiosk"],
        [0, ines, 1, 20458.25, 3, "Kiosk"],
        [1, ines, 0, 20460.5, 1, ""],
        [2, NOBODY, 1, 20461, 1, ""],
    ]
    assert data.reviews.fillna(-1).to_numpy().tolist() == [[ines, 1, 0, -1, "Good\nStrong"]]
    assert data.events.to_numpy().tolist() == [[ines, 0, 20459, Action.CART]]
    history = store.history(ines)
    assert list(zip(history.product, history.day, history.action, strict=True)) == [
        (1, 0, Action.REVIEW),
        (0, 20458.25, Action.PURCHASE),
        (1, 20458.25, Action.PURCHASE),
        (0, 20459, Action.CART),
        (0, 20460.5, Action.PURCHASE),
    ]
    assert store.counts().model_dump() == {
        "customers": 1,
        "products": 2,
        "orders": 3,
        "reviews": 1,
        "events": 1,
        "latest_order_day": 20461,
        "identities": {"email": 1, "phone": 0, "member_id": 0, "customer_id": 0},
    }


def test_an_empty_store_loads(store):
    data = load(store)
    assert (len(data.purchases), len(data.reviews), len(data.events), len(store.history(1))) == (0, 0, 0, 0)
    assert store.counts().latest_order_day is None


def test_threads_that_retry_the_same_orders_store_each_once(store):
    with ThreadPoolExecutor(6) as pool:
        reports = list(pool.map(lambda n: import_rows(store, "orders", [line(n // 3, "tea", "05", **INES)]), range(60)))
    assert sum(report.stored for report in reports) == store.counts().orders == 20


def test_forget_drops_their_slot_tokens_and_those_of_visitors(store):
    import_rows(store, "orders", [line(1, "tea", "05", **INES), line(2, "tea", "05", email="omar@example.org")])
    owners = {email: number for number, email in store.identities("email").items()} | {"visitor": None}
    with Session(store.engine) as session, session.begin():
        session.add_all(SlotToken(pseudonym=name, token=b"t", customer=number) for name, number in owners.items())
    store.forget(Customer(**INES))
    with Session(store.engine) as session:
        assert session.exec(select(SlotToken.pseudonym)).all() == ["omar@example.org"]


@pytest.mark.parametrize("change", [{"min_shops": 2}, {"timezone": "Mars"}, {"phone_region": "UK"}, {"colour": 1}])
def test_a_bad_setting_is_refused_by_name(store, change):
    store.update_settings(min_shops=5)
    with pytest.raises(UserError, match=next(iter(change))):
        store.update_settings(**change)
    assert store.settings().min_shops == 5


def test_a_store_from_before_kept_lists_opens_whole(tmp_path):
    earlier = shutil.copytree(MIGRATIONS, tmp_path / "migrations", ignore=shutil.ignore_patterns("0003*"))
    engine = open_database(f"sqlite:///{tmp_path / 'shop.db'}", earlier)
    with engine.begin() as connection:
        connection.exec_driver_sql("INSERT INTO contact (number, customer, email) VALUES (1, 1, 'ada@x.org')")
    engine.dispose()
    with Store(tmp_path) as store:
        assert store.glance(Customer(email="ada@x.org"))[1:] == (1, None)
