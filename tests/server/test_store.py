import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from server import published
from server.authority import Authority
from server.snapshot import Snapshot
from server.store import Store
from server.tables import Table
from shared.errors import UserError
from simulations.processes import Service
from tests.server.live import membership


def test_the_migrations_make_the_tables(coordinator):
    with coordinator.store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []


def test_the_link_field_is_fixed_once_a_shop_has_joined(coordinator):
    coordinator.store.set_up(coordinator.url, coordinator.authority.to_trust(None), "phone")
    assert membership(coordinator.join("first")).welcome.field == "phone"
    with pytest.raises(UserError, match="links customers by phone"):
        coordinator.store.set_up(coordinator.url, "", "email")


def test_a_lost_token_seed_is_not_replaced_in_silence(coordinator):
    coordinator.join("first")
    (coordinator.store.home / "tokens.key").unlink()
    with pytest.raises(UserError, match="restore it"):
        coordinator.store.token_seed()


def test_a_bad_or_taken_name_is_refused(coordinator):
    coordinator.join("first")
    for name in ["", " a", "a\n", "a#2", "<b>", "x" * 65, "first"]:
        with pytest.raises(UserError, match="name"):
            coordinator.invite(name)


def test_a_networks_folder_is_not_started_on_an_empty_database(tmp_path):
    Snapshot(number=1).save(tmp_path / "home" / published.FILE)
    with pytest.raises(UserError, match="not in this database: check DATABASE_URL"):
        Service("highstreet-server", tmp_path / "home").command("run", "--port", 0)


def test_a_folder_of_another_network_is_refused(coordinator, tmp_path):
    coordinator.store.check_folder()
    other = Store(tmp_path / "other", coordinator.store.engine.url.render_as_string(hide_password=False))
    Authority(other.home)
    with pytest.raises(UserError, match="not the folder"):
        other.check_folder()
    other.engine.dispose()
