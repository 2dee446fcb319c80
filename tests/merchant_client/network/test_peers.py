from merchant_client.network.peers import pin
from merchant_client.store import Store


def test_the_first_key_stays_pinned_and_later_writes_still_wait_for_the_disk(tmp_path):
    with Store(tmp_path) as store:
        assert [pin(store, "north", key) for key in (b"first", b"second", b"first")] == [True, False, True]
        with store.noting() as db:
            assert db.execute("PRAGMA synchronous").fetchone() == (2,)
    with Store(tmp_path) as store:
        assert (pin(store, "north", b"second"), pin(store, "south", b"second")) == (False, True)
