import pytest
from fastapi.testclient import TestClient
from pydantic import BaseModel

from shared.errors import UserError, WouldWaitError
from shared.web.app import KeyDigest, make_api
from shared.web.keys import digest
from shared.web.shortcut import Shortcut


class Said(BaseModel, coerce_numbers_to_str=True):
    word: str


@pytest.fixture
def client():
    def echo(key, said, wait=False):
        if key != digest("good"):
            raise UserError("unknown key", 401)
        if said.word == "slow" and not wait:
            raise WouldWaitError
        return Said(word=f"{said.word[:9]} {'in a thread' if wait else 'at once'}")

    app = make_api("Test", ["https://shop.example"], {}, requests_a_minute=4)
    app.state.shortcuts.append(Shortcut("/echo", Said, echo))

    @app.post("/echo")
    def ordinary(key: KeyDigest, said: Said) -> Said:
        return echo(key, said, wait=True)

    return TestClient(app, headers={"Authorization": "Bearer good"})


def test_only_a_short_request_that_needs_no_waiting_takes_it_and_each_counts_once(client):
    said = [client.post("/echo", json={"word": word}).json()["word"] for word in ("café", "slow", "x" * 3000, "slow")]
    assert said == ["café at once", "slow in a thread", "xxxxxxxxx in a thread", "slow in a thread"]
    assert client.post("/echo", json={"word": "a"}).status_code == 429
    assert 'highstreet_request_seconds_count{route="/echo",status="200"} 4.0' in client.get("/metrics").text


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ({"json": {"word": "a"}, "headers": {"Authorization": "Bearer bad"}}, 401),
        ({"json": {"word": []}}, 422),
        ({"content": b"{", "headers": {"Content-Type": "application/json"}}, 422),
        ({"content": b'{"word": "a"}', "headers": {"Content-Type": "text/plain"}}, 415),
        ({"content": iter([b" " * 2_000_000]), "headers": {"Content-Type": "application/json"}}, 413),
    ],
)
def test_a_mistake_gets_the_ordinary_problem_document(client, sent, status):
    assert client.post("/echo", **sent).json()["status"] == status


def test_its_answer_may_be_read_by_an_allowed_origin(client):
    answer = client.post("/echo", json={"word": "a"}, headers={"Origin": "https://shop.example"})
    assert (answer.json()["word"], answer.headers["Access-Control-Allow-Origin"]) == (
        "a at once",
        "https://shop.example",
    )


def test_spaces_before_a_key_give_it_no_further_requests(client):
    sent = (
        client.post("/echo", json={"word": "a"}, headers={"Authorization": f"Bearer {' ' * n}good"}) for n in range(6)
    )
    assert [answer.status_code for answer in sent] == [200] * 4 + [429] * 2


@pytest.mark.parametrize("number", ["7", "7.0", "1e3"])
def test_a_number_for_an_id_means_the_same_on_both_ways(client, number):
    short, long = (
        client.post("/echo", content=f'{{"word": {number}}}{padding}', headers={"Content-Type": "application/json"})
        for padding in ("", " " * 3000)
    )
    assert short.json()["word"].removesuffix("at once") == long.json()["word"].removesuffix("in a thread")
