from concurrent.futures import ThreadPoolExecutor

import pytest

from server import quota
from server.tables import Shop


@pytest.fixture
def store(coordinator):
    coordinator.join("first", quota=5)
    return coordinator.store


def test_requests_at_once_cannot_overspend(store):
    [shop] = store.shops()
    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(lambda _: quota.spend(store, shop, "tokens", 1), range(20))) == 5


def test_the_count_starts_again_after_a_period(store):
    [shop] = store.shops()
    assert quota.spend(store, shop, "tokens", 5)
    with store.writing() as session:
        session.get_one(Shop, shop.id).counted_from -= quota.PERIOD
    assert [quota.spend(store, store.shops()[0], "tokens", 4) for _ in range(2)] == [True, False]


def test_look_ups_count_people_and_leave_tokens_alone(store):
    [shop], lookups = store.shops(), quota.Lookups(store)
    assert [lookups.allow(shop, name) for name in "aaabcadeafga"] == [True] * 9 + [False, False, True]
    assert quota.spend(store, shop, "tokens", 5)


def test_a_busy_shop_is_counted_in_blocks_and_gets_its_whole_quota_and_no_more(coordinator):
    coordinator.join("busy", quota=450)
    store = coordinator.store
    lookups, counted = quota.Lookups(store), []
    for person in range(460):
        if lookups.allow(store.shops()[0], str(person)):
            counted.append(store.shops()[0].lookups)
    assert len(counted) == 450
    assert len(set(counted)) < 300
    assert all(asked <= count <= 1.01 * asked for asked, count in enumerate(counted, 1))


def test_requests_at_once_share_a_block(coordinator):
    coordinator.join("busy", quota=100_000)
    [shop], lookups = coordinator.store.shops(), quota.Lookups(coordinator.store)
    with ThreadPoolExecutor(32) as threads:
        assert all(threads.map(lambda person: lookups.allow(shop, str(person)), range(400)))
    assert 400 <= coordinator.store.shops()[0].lookups <= 404
