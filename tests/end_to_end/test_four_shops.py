"""Four shops, as real processes behind a recording proxy, run two rounds over the real SuperLink."""

import sqlite3
from contextlib import closing, contextmanager
from types import SimpleNamespace

import psutil
import pytest

from shared.errors import UserError
from shared.identity import pseudonym
from simulations.processes import free_port, process_network
from tests.end_to_end.shops import MARKERS, PEOPLE, email, shops_at, taste, write_shop
from tests.end_to_end.watching import children, eventually
from tests.end_to_end.wiretap import Wiretap
from tests.server.live import folder_bytes

NAMES = ["north", "south", "east", "west"]
VISITORS = [person for person in range(PEOPLE) if not shops_at(person, 0)][:30]
"""They have been to every shop but north."""


@contextmanager
def raising_the_marker(agent):
    """Storing a slot token, which only a round does, raises an exception that holds a marker."""
    with closing(sqlite3.connect(agent.home / "shop.db", timeout=60)) as db:
        db.execute(
            f"CREATE TRIGGER x BEFORE INSERT ON slot_token BEGIN SELECT RAISE(ABORT, '{MARKERS['exception']}'); END"
        )
        yield
        db.execute("DROP TRIGGER x")


def poll_unsigned(network):
    with network.coordinator.http() as http:
        return http.post("/v1/fleet/pull-messages", headers={"Content-Type": "application/protobuf"}).status_code


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("street"), free_port()
    files = {name: write_shop(folder / "files", number) for number, name in enumerate(NAMES)}
    with Wiretap(folder / "proxy", port, folder / "coordinator" / "ca.pem") as wiretap:
        public = {"SSL_CERT_FILE": str(wiretap.public_authority)}
        with process_network(folder, files, port, ["--public-url", wiretap.url], public) as network:
            with raising_the_marker(network.agents["west"]):
                first = network.round((progress := []).append)
            unsigned = []
            second = network.round(lambda line: line.startswith("Census") and unsigned.append(poll_unsigned(network)))
            north = network.agents["north"]
            keys = {
                scope: north.command("keys", "create", "--scope", scope)["key"] for scope in ("secret", "coordinator")
            }
            with north.http(keys["secret"]) as agent, network.coordinator.http(keys["coordinator"]) as coordinator:
                yield SimpleNamespace(
                    network=network,
                    wiretap=wiretap,
                    rounds=(first, second),
                    progress=progress,
                    unsigned=unsigned,
                    network_key=bytes.fromhex(north.command("keys", "network")["key"]),
                    agent=agent,
                    coordinator=coordinator,
                )


def items(http, customer):
    return http.post("/v1/recommendations", json={"customer": customer, "n": 4}).raise_for_status().json()["items"]


def test_a_round_asked_for_at_once_sums_every_shop_that_does_not_fail(street):
    first, second = street.rounds
    assert (first["round"], sorted(first["contributors"])) == (1, ["east", "north", "south"])
    assert any(line.startswith("west") and "met an error" in line for line in street.progress)
    assert (second["round"], sorted(second["contributors"]), second["note"]) == (2, sorted(NAMES), "")


@pytest.mark.parametrize("asked", ["agent", "coordinator"])
def test_a_visitor_gets_their_taste_from_the_network(street, asked):
    matches = 0
    for person in VISITORS:
        name = pseudonym(street.network_key, email(person))
        found = items(getattr(street, asked), {"email": email(person)} if asked == "agent" else {"pseudonym": name})
        matches += found[0]["source"] == "network" and found[0]["product_id"].startswith(f"{taste(person)}-0-")
    assert matches > len(VISITORS) * 2 / 3  # one list for everyone would match a third


def test_a_stranger_gets_the_cold_start_list(street):
    page = street.coordinator.get("/v1/rankings/cold-start", params={"n": 4}).json()["items"]
    assert page == items(street.coordinator, None)
    assert [item["source"] for item in page] == ["cold_start"] * 4
    garden = street.coordinator.get("/v1/rankings/cold-start", params={"category": "garden"}).json()["items"]
    assert sorted(item["product_id"] for item in garden) == [f"garden-0-{number}" for number in range(6)]


def test_nothing_private_leaves_a_shop_or_stays_with_the_coordinator(street):
    north, coordinator = street.network.agents["north"], street.network.coordinator
    name = north.command("keys", "pseudonym", email(1))["pseudonym"]
    assert name == pseudonym(street.network_key, email(1))
    items(street.coordinator, {"pseudonym": name})
    items(street.agent, {"email": email(PEOPLE)})
    private = [*map(str.encode, [*MARKERS.values(), name, street.network_key.hex()]), bytes.fromhex(name)]
    at_home = folder_bytes(north.home) + folder_bytes(street.network.agents["west"].home)
    assert not [kind for kind, marker in MARKERS.items() if marker.encode() not in at_home and kind != "exception"]
    assert "IntegrityError" in street.network.agents["west"].log.read_text()

    for seen in (street.wiretap.sent(), folder_bytes(coordinator.home) + coordinator.log.read_bytes()):
        assert b"Espresso beans" in seen
        assert not [marker for marker in [*private, street.network_key] if marker in seen]
    logs = "".join(agent.log.read_text() for agent in street.network.agents.values())
    assert not [marker for marker in MARKERS.values() if marker in logs]


def test_the_ledgers_account_for_what_was_sent(street):
    ledgers = [agent.command("ledger") for agent in street.network.agents.values()]
    sent, entries = street.wiretap.sent(), [entry for ledger in ledgers for entry in ledger["entries"]]
    own_calls, replies = sent.count(b"POST /v1/membership/"), sent.count(b"POST /v1/fleet/push-messages")
    assert len(entries) == own_calls + replies
    assert 0 < sum(entry["size"] for entry in entries) < len(sent)


def test_an_idle_agent_has_no_children_and_no_training_library(street):
    north = street.network.agents["north"]
    eventually(lambda: not children(north))
    mapped = " ".join(region.path for region in psutil.Process(north.process.pid).memory_maps())
    assert "numpy" in mapped
    assert not [library for library in ("/torch/", "/gensim/", "/grpc/") if library in mapped]
    status = north.command("status")
    assert (status["model"]["round"], status["linkable_share"], status["agent"]["problems"]) == (2, 1, [])


def test_flowers_control_api_is_out_of_reach(street):
    for path in ("control/list-nodes", "fleet/register-node", "fleet/get-fab", "fleet/..%2Fcontrol%2Flist-nodes"):
        assert street.coordinator.post(f"/v1/{path}").status_code == 404
    assert street.unsigned == [401]


def test_removing_and_leaving_withdraw_a_storefront_and_no_other(street):
    network, snapshot = street.network, street.network.coordinator.home / "snapshot.npz"
    for name, end in [("east", (network.coordinator, "remove", "east")), ("west", (network.agents["west"], "leave"))]:
        key = network.agents[name].command("keys", "create", "--scope", "coordinator")["key"]
        product = f"coffee-{NAMES.index(name)}-0".encode()
        with network.coordinator.http(key) as storefront:
            assert items(storefront, None)
            assert product in snapshot.read_bytes()
            end[0].command(*end[1:])
            assert storefront.get("/v1/rankings/cold-start").status_code == 401
        assert product not in snapshot.read_bytes()
    assert items(street.coordinator, None)
    assert [shop["name"] for shop in network.coordinator.command("status")["shops"]] == ["north", "south"]
    eventually(lambda: "removed" in str(network.agents["east"].command("status")["agent"]["problems"]))
    with pytest.raises(UserError, match="in no network"):
        network.agents["west"].command("keys", "network")
