"""Real processes are killed, stalled and fed garbage in mid-round. The tests share one network."""

import json
import shutil
import threading
from contextlib import contextmanager, suppress

import pytest

from merchant_client.service import keys
from merchant_client.store import Store
from server import published
from shared.errors import UserError
from shared.federation.sum_messages import Reveal, Upload
from simulations.processes import Service
from tests.databases import cut_connections
from tests.end_to_end.production import NGINX, production, round_served
from tests.end_to_end.shops import PEOPLE, email
from tests.end_to_end.watching import children, eventually, gone, soak
from tests.server.light import step_of
from tests.shared.federation.shops import garbled

STAND_INS = ["stand-in 0", "stand-in 1", "stand-in 2"]


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    with production(tmp_path_factory.mktemp("street")) as running:
        running.first = running.coordinator.command("round")
        yield running


@contextmanager
def hooked(shop, hook):
    shop.hook = hook
    try:
        yield
    finally:
        shop.hook = None


@contextmanager
def at(net, step, action):
    """Act once, as the round reaches a step."""
    done = threading.Event()

    def hook(request, deliver):
        if step_of(request) == step and not done.is_set():
            done.set()
            action()
        return deliver(request)

    with hooked(net.others[0], hook):
        yield
    assert done.is_set()


def kill(service):
    orphans = children(service)
    service.process.kill()
    service.process.wait()
    eventually(lambda: gone(orphans), 30)


def agents_list(net, person):
    with Store(net.agent.home) as store, net.agent.http(keys.create(store, "secret")) as http:
        return http.post("/v1/recommendations", json={"customer": {"email": email(person)}}).json()["items"]


def test_the_first_round_is_served_by_every_process_and_recorded_with_its_timings(net):
    assert net.first["contributors"] == ["real", *STAND_INS]
    for service in (net.coordinator, net.worker):
        with service.http(net.key) as http:
            assert (round_served(http), http.get("/readyz").status_code) == (1, 200)
            assert "highstreet_snapshot_round 1.0" in http.get("/metrics").text
    assert net.coordinator.command("rounds") == [net.first]
    assert net.first["steps"][0]["text"].startswith("Calling")
    assert all(0 <= step["seconds"] < net.first["seconds"] for step in net.first["steps"])
    log = net.coordinator.log.read_text()
    assert {json.loads(line)["level"] for line in log.splitlines()} == {"INFO"}
    assert (net.key in log, log.count("Starting the SuperLink")) == (False, 1)


@pytest.mark.skipif(not NGINX, reason="needs nginx on PATH")
def test_the_proxy_passes_the_console_and_hides_the_metrics(net):
    code = net.coordinator.command("console")["link"].partition("=")[2]
    with net.front.http() as http:
        assert "Overview" in http.post("/console/sign-in", data={"code": code}, follow_redirects=True).text
        assert [http.get("/metrics").status_code, http.post("/v1/control/list-nodes").status_code] == [404, 404]
        assert http.post("/v1/recommendations", content=bytes(2**20 + 1)).json()["status"] == 413


def test_a_copy_of_the_folder_cannot_run_rounds_on_the_same_database(net, tmp_path):
    if not net.database:
        pytest.skip("needs TEST_DATABASE_URL")
    shutil.copytree(net.coordinator.home, tmp_path / "copy")
    with pytest.raises(UserError, match="another `run`"):
        Service("highstreet-server", tmp_path / "copy", (), net.coordinator.environment).command("run", "--port", 0)


@pytest.mark.parametrize(
    "step",
    [
        Upload.step,
        *(
            pytest.param(step, marks=soak)
            for step in (
                "catalogue",
                "headcount",
                Reveal.step,
                "shard",
                "best sellers",
                "pairs",
                "tastes",
                "storefront",
            )
        ),
    ],
)
def test_a_round_goes_on_without_an_agent_that_is_killed(net, step):
    before, home = round_served(net.storefront), net.coordinator.home
    if step == "pairs":  # they are summed once a season
        published.keep_pairs(home, published.load(home).commons.pairs.model_copy(update={"day": 0}))

    def restart():
        kill(net.agent)
        net.agent.start()

    with at(net, step, restart):
        outcome = net.coordinator.command("round")
    assert (outcome["shops"], outcome["note"]) == (STAND_INS, "")
    assert any(each["text"].startswith("real is left out") for each in outcome["steps"])
    with net.worker.http(net.key) as http:
        assert round_served(http) == round_served(net.storefront) == before + 1
    assert len(agents_list(net, 1)) == 10


def garble(request, deliver):
    return garbled(request, deliver(request))


def test_a_shop_that_always_sends_garbage_is_found_and_named_and_the_round_goes_on(net):
    with hooked(net.others[1], garble):
        outcome = net.coordinator.command("round")
    assert outcome["contributors"] == ["real", "stand-in 0", "stand-in 2"]
    assert round_served(net.storefront) == outcome["round"]
    troubles = {shop["name"]: shop["trouble"] for shop in net.coordinator.command("status")["shops"] if shop["trouble"]}
    assert troubles == {"stand-in 1": "left out of the sums from headcount on: its agent sends damaged uploads"}
    with net.coordinator.http() as http:
        assert "highstreet_shops_left_out 1.0" in http.get("/metrics").text


@soak
def test_garbage_that_leaves_no_three_sound_shops_fails_the_round_and_the_old_snapshot_stays(net):
    before = (net.coordinator.home / "snapshot.npz").read_bytes()
    with hooked(net.others[1], garble), hooked(net.others[2], garble), pytest.raises(UserError, match="damaged upload"):
        net.coordinator.command("round")
    assert (net.coordinator.home / "snapshot.npz").read_bytes() == before
    assert "damaged upload" in net.coordinator.command("rounds")[0]["note"]


def test_with_the_coordinator_killed_in_mid_round_all_others_serve_and_the_next_round_succeeds(net):
    before = round_served(net.storefront)
    with at(net, "headcount", lambda: kill(net.coordinator)), pytest.raises(UserError, match="coordinator stopped"):
        net.coordinator.command("round")
    with (net.front if NGINX else net.worker).http(net.key) as http:
        assert [round_served(http) for _ in range(4)] == [before] * 4
        assert http.get("/widget.js").status_code == 200
    assert [len(agents_list(net, person)) for person in (1, PEOPLE)] == [10, 10]

    (net.coordinator.home / "snapshot.npz").write_bytes(b"damaged")  # so that it starts a round without being asked
    net.coordinator.start()
    with net.worker.http(net.key) as http:
        eventually(lambda: round_served(http) == before + 1, 240)
    eventually(lambda: net.coordinator.command("status")["latest"]["state"] == "done")
    after, killed = net.coordinator.command("rounds", "-n", 2)
    assert (after["contributors"], killed["state"]) == (["real", *STAND_INS], "failed")


@soak
def test_rounds_go_on_after_the_database_drops_its_connections(net):
    if not net.database:
        pytest.skip("needs TEST_DATABASE_URL")
    with at(net, "shard", lambda: cut_connections(net.database)), suppress(UserError):
        net.coordinator.command("round")
    cut_connections(net.database)
    outcome = net.coordinator.command("round")
    assert (outcome["round"], outcome["contributors"]) == (round_served(net.storefront), ["real", *STAND_INS])
