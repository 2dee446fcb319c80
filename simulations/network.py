"""A whole network in one process: real stores, the real round and masked sums, over the in-process Grid."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from merchant_client import training
from merchant_client.importers import import_files
from merchant_client.network.link import Link
from merchant_client.network.member import make_member
from merchant_client.participant import Participant
from merchant_client.shop import Shop
from merchant_client.store import Store
from server.round import run_round
from server.snapshot import Snapshot
from shared.errors import UserError
from shared.federation.flower.in_process import Deliver, Hook, run_in_process
from shared.federation.member import Member
from shared.federation.protocol import Envelope
from shared.federation.tokens import TokenIssuer
from shared.identity import normalise, pseudonym
from shared.ranking.request import Item, ListRequest

OPEN_STORES = 20
"""An open store takes about seven files, and a process may be allowed only 256."""


class SimulatedNetwork:
    """Shops linked by email. The seed fixes the keys, the noise and the training, so that a run can be repeated."""

    def __init__(self, stores: Mapping[str, Store], seed: int = 0, method: str | None = None) -> None:
        self.stores, self._seed, self._method = dict(stores), seed, method
        self.snapshot = Snapshot()
        self._random = random.Random(seed)
        self._key, self._issuer = self._random.randbytes(32), TokenIssuer(self._random.randbytes(32))
        self._identities = {name: Ed25519PrivateKey.generate() for name in stores}
        self._links = {
            name: Link(store, "email", self._key, self._issuer.public_key, self._issuer.evaluate)
            for name, store in stores.items()
        }

    def shop(self, name: str) -> Shop:
        """What that shop's agent serves."""
        return Shop(self.stores[name], self._links[name])

    def train_alone(self, names: Iterable[str]) -> None:
        for name in names:
            with self._using(name) as store:
                training.train(store, self._method, self._seed)

    def round(self, report: Callable[[str], None] = lambda _: None, hook: Hook | None = None) -> Snapshot:
        def on_the_wire(shop: str, request: Envelope, deliver: Deliver) -> Envelope | None:
            with self._using(shop):
                return hook(shop, request, deliver) if hook else deliver(request)

        members, salt = [self._member(name) for name in self.stores], self._random.randbytes(16)
        self.snapshot = run_in_process(
            members, lambda shops: run_round(shops, self.snapshot, report, salt), on_the_wire
        )
        return self.snapshot

    def _member(self, name: str) -> Member:
        with self._using(name) as store:
            member = make_member(store, name, self._identities[name])
        member.noise_entropy = random.Random(self._random.getrandbits(64)).randbytes
        Participant(store, self._links[name], member, self._method, self._seed)
        return member

    def _using(self, name: str) -> AbstractContextManager[Store]:
        """In a large network the store is closed afterwards. It opens again when it is next used."""
        return self.stores[name] if len(self.stores) > OPEN_STORES else nullcontext(self.stores[name])

    def ask_coordinator(self, shop: str, request: ListRequest, email: str | None = None) -> list[Item]:
        """What the coordinator serves to that shop's storefront."""
        return self.snapshot.recommend(shop, request, self.token(email or ""))

    def token(self, email: str) -> bytes | None:
        """What the taste table knows this customer by."""
        identity = normalise("email", email)
        return self._issuer.token(pseudonym(self._key, identity)) if identity else None


def shop_files(folder: Path) -> dict[str, list[Path]]:
    """The files of each shop in `folder/shops/NAME/`."""
    shops = {shop.name: sorted(shop.glob("[!.]*")) for shop in sorted(folder.glob("shops/*")) if shop.is_dir()}
    if not shops:
        raise UserError(f"{folder} has no shops: it needs a folder shops/NAME/ with the files of each")
    return shops


@contextmanager
def simulated_network(
    shops: Mapping[str, list[Path]], seed: int = 0, method: str | None = None
) -> Iterator[SimulatedNetwork]:
    """Import each shop's files into a temporary store of its own."""
    with TemporaryDirectory(prefix="highstreet-") as folder, ExitStack() as stack:
        stores = {}
        for place, (name, files) in enumerate(shops.items()):
            with Store(Path(folder, str(place))) as store:  # it opens again when it is next used
                import_files(store, files)
            stores[name] = stack.enter_context(store)
        yield SimulatedNetwork(stores, seed, method)
