"""One folder and its disk: kills in mid-write, no room left, damaged files and commands at once."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from merchant_client import training
from merchant_client.artefacts import RoundResults, ShopModel
from merchant_client.importers import import_files
from merchant_client.service import keys, tasks
from merchant_client.shop import Shop
from merchant_client.store import Store, dataset
from server import published
from server.snapshot import Snapshot
from shared.ranking.request import ShopRequest
from simulations.processes import Service
from tests.end_to_end.shops import write_shop
from tests.server.light import storefront
from tests.server.live import live_coordinator

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")

DIE = "import os; die = lambda *_: os.kill(os.getpid(), 9)\n"
DIE_AS_A_FILE_IS_WRITTEN = DIE + "os.fsync = die\n"
DIE_AS_ROWS_ARE_COMMITTED = (
    DIE
    + """
import sqlite3
def watched(*arguments, connect=sqlite3.connect, **options):
    db = connect(*arguments, **options)
    db.set_trace_callback(lambda sql: sql == "COMMIT" and db.total_changes > 1000 and die())
    return db
sqlite3.connect = watched
"""
)
FILL_THE_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))\n"
MERCHANT = "from merchant_client.cli import main; main()"
PUBLISH = """
import pathlib, sys
from server import published, snapshot, store
home = pathlib.Path(sys.argv[1])
published.publish(store.Store(home, store.sqlite_url(home)), snapshot.Snapshot(number=2, note="x" * 200_000))
"""


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


@pytest.fixture
def files(tmp_path):
    """Products, then orders."""
    return write_shop(tmp_path / "files", 0)[:2]


@pytest.fixture
def store(tmp_path, files):
    with Store(tmp_path / "shop") as opened:
        import_files(opened, files[:1])
        yield opened


def test_a_killed_import_stores_nothing_and_two_at_once_store_each_order_once(store, files):
    before = store.counts()
    killed = python(DIE_AS_ROWS_ARE_COMMITTED + MERCHANT, "--home", store.home, "import", files[1])
    assert (killed.returncode, store.counts()) == (-signal.SIGKILL, before)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(Service("highstreet-merchant", store.home).command, ["import"] * 2, files[1:] * 2))
    assert (store.counts().orders, len(dataset.load(store).purchases)) == (225 * 5, 225 * 5 * 3)


def test_a_killed_training_keeps_the_old_model_and_damaged_artefacts_are_made_again(store):
    model = store.home / ShopModel.file
    training.train(store)
    before = model.read_bytes()
    killed = python(DIE_AS_A_FILE_IS_WRITTEN + MERCHANT, "--home", store.home, "train")
    assert (killed.returncode, model.read_bytes()) == (-signal.SIGKILL, before)

    for name in (ShopModel.file, RoundResults.file):
        (store.home / name).write_bytes(before[:-50])
    shop = Shop(store)
    assert (shop.model, len(shop.recommend(ShopRequest()).items)) == (None, 10)
    tasks.train(store, threading.Event())
    assert shop.model.revision == store.revision()


def test_on_a_full_disk_an_agent_refuses_orders_and_loses_none_that_it_accepted(store):
    def send(batch):
        rows = [{"order_id": f"{batch}-{n}", "product_id": "secret", "timestamp": "2026-03-02"} for n in range(200)]
        return http.post("/v1/orders", json=rows).status_code

    agent = Service("highstreet-merchant", store.home, ("--train-every", "1000"))
    training.train(store)
    try:
        agent.start()
        with agent.http(keys.create(store, "secret")) as http:
            assert send(0) == 200
            limit, process = psutil.RLIMIT_FSIZE, psutil.Process(agent.process.pid)
            room = process.rlimit(limit)
            process.rlimit(limit, ((store.home / "shop.db-wal").stat().st_size, room[1]))
            assert [send(1), http.post("/v1/recommendations", json={}).status_code] == [503, 200]
            process.rlimit(limit, room)
            assert send(2) == 200
        agent.process.kill()
    finally:
        agent.stop()
    assert store.counts().orders == 400


def test_a_publish_that_is_killed_or_out_of_room_leaves_the_old_snapshot(tmp_path):
    with live_coordinator(tmp_path) as coordinator:
        coordinator.join("deli")
        home = coordinator.store.home
        published.publish(coordinator.store, Snapshot(number=1, storefronts={"deli": storefront(["ham"])}))
        assert python(DIE_AS_A_FILE_IS_WRITTEN + PUBLISH, home).returncode == -signal.SIGKILL
        assert (published.load(home).number, len(list(home.glob("*.draft")))) == (1, 1)
        assert "File too large" in python(FILL_THE_DISK + PUBLISH, home).stderr
        assert (published.load(home).number, list(home.glob("*.draft"))) == (1, [])
