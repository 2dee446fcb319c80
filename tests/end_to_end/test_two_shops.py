"""A network too small to sum, and what it does when its processes are killed."""

import pytest

from shared.errors import UserError
from simulations.processes import Service, process_network
from tests.end_to_end.shops import email, write_shop
from tests.end_to_end.watching import children, eventually, gone


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """South starts alone, and joins while it runs."""
    folder = tmp_path_factory.mktemp("street")
    south = Service("highstreet-merchant", folder / "south")
    south.command("import", *write_shop(folder / "files", 1))
    with process_network(folder, {"north": write_shop(folder / "files", 0)}) as running:
        try:
            south.start()
            eventually(lambda: south.command("status")["model"])
            south.command("join", running.coordinator.command("invite", "south")["invitation"], "--yes")
            running.agents["south"] = south
            yield running
        finally:
            south.stop()


@pytest.fixture(scope="module")
def outcome(network):
    return network.round()


def storefront(network, name):
    key = network.agents[name].command("keys", "create", "--scope", "coordinator")["key"]
    with network.coordinator.http(key) as http:
        return [item["product_id"] for item in http.get("/v1/rankings/cold-start").json()["items"]]


def test_it_says_why_it_cannot_sum_and_still_publishes_storefronts(network, outcome):
    assert (outcome["shops"], outcome["contributors"]) == (["north", "south"], [])
    assert "3" in outcome["note"]
    for number, name in enumerate(["north", "south"]):
        assert [product.split("-")[1] for product in storefront(network, name)] == [str(number)] * 10


def test_between_rounds_the_coordinator_is_one_process(network, outcome):
    assert eventually(lambda: not children(network.coordinator), 60)


def test_a_round_that_loses_its_superlink_leaves_the_old_snapshot_and_the_next_succeeds(network, outcome):
    before = storefront(network, "north")

    def kill_the_superlink(line):
        if line.startswith("Calling"):
            eventually(lambda: children(network.coordinator, "server.job"))
            children(network.coordinator, "superlink")[0].kill()

    with pytest.raises(UserError, match=r"round failed.*SuperLink"):
        network.round(kill_the_superlink)
    assert storefront(network, "north") == before
    assert network.coordinator.command("status")["serving"] == outcome
    again = network.round()
    assert (again["round"], again["shops"]) == (2, ["north", "south"])


def test_killed_services_leave_no_children_and_both_serve_again(network, outcome):
    coordinator, north = network.coordinator, network.agents["north"]
    before, orphans = storefront(network, "north"), []

    def kill_both(line):
        if line.startswith("Calling"):
            eventually(lambda: children(north, "tasks round") and children(coordinator, "server.job"))
            for service in (coordinator, north):
                orphans.extend(children(service))
                service.process.kill()

    with pytest.raises(UserError, match="coordinator stopped"):
        network.round(kill_both)
    assert len(orphans) >= 3
    eventually(lambda: gone(orphans), 30)

    north.start()
    with north.http(north.command("keys", "create", "--scope", "secret")["key"]) as http:
        answer = http.post("/v1/recommendations", json={"customer": {"email": email(0)}})
        assert len(answer.json()["items"]) == 10
    coordinator.start()
    assert storefront(network, "north") == before
    assert coordinator.command("status")["latest"]["state"] == "failed"


def test_a_second_run_in_one_folder_is_refused(network):
    with pytest.raises(UserError, match="already running"):
        network.agents["north"].command("run", "--port", 0)
