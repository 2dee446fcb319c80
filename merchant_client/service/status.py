"""How a shop stands, and the next step for its merchant."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, computed_field

from merchant_client.network.membership import Membership, Summary
from merchant_client.service.state import State
from merchant_client.shop import Shop
from merchant_client.store import Counts, Store
from shared.identity import LinkField


class Training(BaseModel):
    trained_at: datetime
    round: int | None
    up_to_date: bool


class Status(BaseModel):
    home: Path
    data: Counts
    model: Training | None
    network: Summary | None
    agent: State | None
    """None unless it is running."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def linkable_share(self) -> float:
        """The share of customers who have the identity that the network links by."""
        return self.data.identities.get(self._link_field, 0) / max(self.data.customers, 1)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def next_step(self) -> str:
        if not self.data.orders:
            return "Load your orders with `import FILE`."
        if self.agent is None:
            return "Start the agent with `run`."
        return "" if self.network else "To learn from other shops, get an invitation and `join`."

    def describe(self) -> str:
        data, agent = self.data, self.agent
        kinds = ("orders", "customers", "products", "reviews", "events")
        latest = data.latest_order_day and datetime.fromtimestamp(data.latest_order_day * 86400, UTC)
        rows = [
            ("Folder", str(self.home)),
            ("Data", ", ".join(f"{getattr(data, kind):,} {kind}" for kind in kinds)),
            ("Latest order", f"{latest:%Y-%m-%d}" if latest else ""),
            ("Linkable", f"{self.linkable_share:.0%} of customers, by {self._link_field}" if data.customers else ""),
            ("Model", self._describe_model()),
            ("Network", self.network.describe() if self.network else "none"),
            ("Agent", f"{agent.activity}, at {agent.url}" if agent else "not running"),
            *(("Problem", problem) for problem in (agent.problems if agent else [])),
            ("Next", self.next_step),
        ]
        return "\n".join(f"{label:14}{text}" for label, text in rows if text)

    @property
    def _link_field(self) -> LinkField:
        return self.network.field if self.network else "email"

    def _describe_model(self) -> str:
        if self.model is None:
            return "not trained yet"
        source = "on this shop alone" if self.model.round is None else f"with the network's round {self.model.round}"
        changed = "" if self.model.up_to_date else "; the data has changed since"
        return f"trained {self.model.trained_at.astimezone():%Y-%m-%d %H:%M} {source}{changed}"


def read_status(store: Store, shop: Shop | None = None) -> Status:
    model, membership, training = (shop or Shop(store)).model, Membership.find(store.home), None
    if model is not None:
        training = Training(
            trained_at=model.trained_at, round=model.round, up_to_date=model.revision == store.revision()
        )
    network = membership.summary() if membership else None
    return Status(home=store.home, data=store.counts(), model=training, network=network, agent=State.find(store.home))
