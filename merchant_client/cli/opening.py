"""Opening the shop's store for a command."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from shared import cli
from shared.errors import UserError

if TYPE_CHECKING:
    from merchant_client.store import Store


def open_store() -> "Store":
    """For a command that ends. A service needs Python's usual haste, since its cycles can hold whole messages."""
    gc.set_threshold(50_000)  # or a third of loading a large shop goes on looking for cycles
    from merchant_client.store import Store

    return Store(cli.home("merchant"))


@contextmanager
def changing_store() -> Iterator["Store"]:
    """If the command changes products or rules while no agent is running, it tells the coordinator itself."""
    from merchant_client.network.membership import Membership
    from shared.running import is_running

    with open_store() as store:
        before = store.catalogue_revision()
        yield store
        try:
            if store.catalogue_revision() != before and Membership.find(store.home) and not is_running(store.home):
                from merchant_client.network.updates import Updater

                Updater(store).update()
        except UserError as error:
            cli.progress(f"The storefront at the coordinator will follow when the agent next runs: {error}")
