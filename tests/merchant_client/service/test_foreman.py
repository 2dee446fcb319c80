from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from merchant_client.importers import import_rows
from merchant_client.service import foreman, state
from merchant_client.store import Store
from shared.ranking.request import Customer


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """A foreman whose children are records of what it asked for."""
    started = []

    class Child:
        def __init__(self, module, task, home):
            self.task, self.status, self.told = task, None, []
            started.append(self)

        def ask_to_finish(self):
            self.told.append("finish")

        def end(self):
            self.told.append("end")

    def sell(product):
        import_rows(store, "orders", [{"timestamp": "2026-03-02T14:05:00Z", "product_id": product}])

    monkeypatch.setattr(foreman, "Child", Child)
    with Store(tmp_path) as store:
        shop = SimpleNamespace(model=None, edition=SimpleNamespace(lacks_lists=False))
        contact = SimpleNamespace(round=None, membership=object(), problem="", shop=shop)
        made = foreman.Foreman(store, contact, "http://127.0.0.1:1", timedelta(hours=1))
        yield SimpleNamespace(store=store, contact=contact, foreman=made, step=made.step, started=started, sell=sell)


def test_commands_can_find_the_agent_before_it_has_loaded_its_model(agent):
    assert state.State.load(agent.store.home / state.FILE).url == "http://127.0.0.1:1"


def test_it_trains_once_there_is_data_and_waits_after_a_failure(agent):
    agent.step()
    assert agent.started == []
    agent.sell("a")
    agent.step()
    agent.started[0].status = 1
    agent.step()
    agent.step()
    assert [child.task for child in agent.started] == ["train"]


@pytest.mark.parametrize(("hours", "changed", "trains"), [(2, True, 1), (2, False, 0), (0.5, True, 0)])
def test_it_retrains_changed_data_on_schedule(agent, hours, changed, trains):
    trained_at = datetime.now(UTC) - timedelta(hours=hours)
    agent.contact.shop.model = SimpleNamespace(trained_at=trained_at, revision=agent.store.revision())
    if changed:
        agent.sell("a")
    agent.step()
    assert len(agent.started) == trains


def test_a_round_replaces_a_training_and_may_finish_after_it_closes(agent):
    agent.sell("a")
    for agent.contact.round in (None, 1, 1, None, None):
        agent.step()
    assert [(child.task, child.told) for child in agent.started] == [("train", ["end"]), ("round", ["finish"])]


def test_a_back_test_waits_its_turn_and_is_run_again_after_a_round(agent):
    agent.sell("a")
    agent.foreman.ask(foreman.TESTING)
    agent.step()
    agent.contact.shop.model = SimpleNamespace(trained_at=datetime.now(UTC), revision=agent.store.revision())
    for agent.contact.round, agent.started[-1].status in [(None, 0), (1, None), (None, 0), (None, 0)]:
        assert agent.foreman.has_to_finish(foreman.TESTING)
        agent.step()
    assert [child.task for child in agent.started] == ["train", "backtest", "round", "backtest"]
    assert not agent.foreman.has_to_finish(foreman.TESTING)


def test_forgetting_a_customer_makes_training_due_at_once(agent):
    import_rows(agent.store, "orders", [{"timestamp": "2026-03-02", "product_id": "a", "email": "ada@example.com"}])
    agent.contact.shop.model = SimpleNamespace(trained_at=datetime.now(UTC), revision=agent.store.revision())
    agent.store.forget(Customer(email="ada@example.com"))
    agent.step()
    assert [child.task for child in agent.started] == ["train"]


def test_leaving_ends_a_round_at_once(agent):
    agent.contact.round = 1
    agent.step()
    agent.contact.round = agent.contact.membership = None
    agent.step()
    assert agent.started[0].told == ["end"]


def test_a_round_whose_process_dies_is_given_up_and_its_number_may_come_again(agent):
    agent.contact.round = 1
    agent.step()
    agent.started[0].status = -9
    agent.step()
    assert (agent.contact.abandoned, len(agent.started)) == (1, 1)
    for agent.contact.round in (None, 1):
        agent.step()
    assert (agent.contact.abandoned, len(agent.started)) == (None, 2)


def test_it_works_lists_out_once_for_a_model_and_a_training_cuts_that_short(agent):
    agent.contact.shop.edition = SimpleNamespace(lacks_lists=True)
    agent.contact.shop.model = SimpleNamespace(trained_at=datetime.now(UTC), revision=0, timestamp=1)
    agent.step()
    agent.started[0].status = 0
    agent.step()
    agent.step()
    agent.contact.shop.model.timestamp = 2
    agent.step()
    agent.foreman.ask(foreman.TRAINING)
    agent.step()
    assert [child.task for child in agent.started] == ["prepare", "prepare", "train"]
