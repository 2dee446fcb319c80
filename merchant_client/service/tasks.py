"""The agent's heavy work, run in a child process so that its memory is freed afterwards."""

import logging
import ssl
import sys
import threading
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from merchant_client.artefacts import RoundResults
from merchant_client.network.client import trust
from merchant_client.network.link import open_link
from merchant_client.network.member import make_member
from merchant_client.network.membership import Membership
from merchant_client.service.state import BACKTEST_FILE
from merchant_client.store import Store
from shared.children import live
from shared.files import write_atomically
from shared.packing import UnreadableError

log = logging.getLogger(__name__)


def train(store: Store, finish: threading.Event) -> None:
    from merchant_client import training

    try:
        RoundResults.find(store.home)
    except UnreadableError as error:
        log.warning("%s: training without it until the next round", error)
        (store.home / RoundResults.file).unlink()
    training.train(store)


def prepare(store: Store, finish: threading.Event) -> None:
    from merchant_client import ahead

    ahead.prepare(store)


def backtest(store: Store, finish: threading.Event) -> None:
    from merchant_client.backtest import backtest

    write_atomically(store.home / BACKTEST_FILE, backtest(store).model_dump_json().encode())


def forget_network(store: Store, finish: threading.Event) -> None:
    from merchant_client import training

    training.forget_network(store)


def take_part(store: Store, finish: threading.Event) -> None:
    """Answer one round, staying until it is over: the SuperLink drops an unread reply from a node that has left."""
    from shared.federation.flower.node import serve_node

    membership, link = Membership.require(store.home), open_link(store)
    node_key = load_pem_private_key(membership.keys.node.encode(), None)
    assert link
    assert isinstance(node_key, EllipticCurvePrivateKey)
    member = make_member(store, membership.welcome.name, Ed25519PrivateKey.from_private_bytes(membership.keys.identity))

    def prepare() -> None:
        from merchant_client.participant import Participant

        Participant(store, link, member)

    public = map(ssl.DER_cert_to_PEM_cert, trust(membership.authorities).get_ca_certs(binary_form=True))
    authorities = "".join([membership.authorities, *public]).encode()
    serve_node(membership.url, authorities, node_key, member, finish.is_set, prepare=prepare)


if __name__ == "__main__":
    task, home = sys.argv[1:]
    tasks = {
        "train": train,
        "prepare": prepare,
        "backtest": backtest,
        "forget-network": forget_network,
        "round": take_part,
    }
    live(lambda finish: tasks[task](Store(Path(home)), finish))
