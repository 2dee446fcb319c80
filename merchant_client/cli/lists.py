"""Commands that train the shop's model, test it and ask it for lists."""

import time
from pathlib import Path
from typing import Annotated

import typer

from merchant_client.cli.opening import open_store
from shared import cli
from shared.errors import UserError

app = typer.Typer()


@app.command()
def train(
    method: Annotated[str | None, typer.Option(metavar="NAME", help="Serve one method instead of the blend.")] = None,
) -> None:
    """Train on the shop's data and on what the latest round gave. It needs no network."""
    from merchant_client import ahead, training
    from merchant_client.blend.priors import of_method

    if method:
        of_method(method)
    started = time.monotonic()
    with open_store() as store:
        counts = store.counts()
        if store.is_empty():
            raise UserError("there is nothing to train on yet: `import` your orders or your products first")
        cli.progress(
            f"Training on {counts.orders:,} orders, {counts.products:,} products and {counts.reviews:,} reviews"
        )
        trained = training.train(store, method)
        cli.progress("Working out lists ahead")
        ahead.prepare(store)
    seconds = time.monotonic() - started
    source = "on this shop alone" if trained.round is None else f"with the network's round {trained.round}"
    cli.emit({"seconds": seconds, "round": trained.round}, f"Trained {source} in {seconds:.0f} s.")


@app.command()
def evaluate() -> None:
    """Test the lists on the shop's own latest two weeks: against best sellers, and with and without the network."""
    from merchant_client.backtest import backtest

    with open_store() as store:
        report = backtest(store, cli.progress)
    cli.emit(report.model_dump(), report.describe())


@app.command()
def recommend(
    email: Annotated[str | None, typer.Option(help="The customer's email.")] = None,
    phone: Annotated[str | None, typer.Option(help="Or their phone number.")] = None,
    member_id: Annotated[str | None, typer.Option(help="Or their loyalty number.")] = None,
    customer_id: Annotated[str | None, typer.Option(help="Or the shop's own id for them.")] = None,
    basket: Annotated[list[str] | None, typer.Option(metavar="ID", help="A product in the basket; repeatable.")] = None,
    similar: Annotated[str | None, typer.Option(metavar="ID", help="List products like this one.")] = None,
    discover: Annotated[bool, typer.Option("--discover", help="Only products that are new to the customer.")] = False,
    category: Annotated[str | None, typer.Option(help="Only products of this category.")] = None,
    n: Annotated[int, typer.Option("-n", min=1, max=1000, help="The length of the list.")] = 10,
    everyone: Annotated[bool, typer.Option("--all", help="A list for every customer, for a mailing tool.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Where --all writes its CSV.")] = None,
) -> None:
    """Show a list: a customer's, a basket's, a product's or, with no options, a stranger's."""
    from merchant_client import lists
    from merchant_client.shop import Shop

    identities = {"email": email, "phone": phone, "member_id": member_id, "customer_id": customer_id}
    given = {field: value for field, value in identities.items() if value is not None}
    if everyone != bool(out):
        raise UserError("--all and --out FILE go together")
    if everyone and given:
        raise UserError("--all is for every customer, so it takes no one's identity")
    if sum(map(bool, (basket, similar, discover))) > 1:
        raise UserError("choose one of --basket, --similar and --discover")
    with open_store() as store:
        kind = "basket" if basket else "similar" if similar else "discover" if discover else "customer"
        request = lists.checked(
            store, given, kind=kind, products=basket or ([similar] if similar else []), n=n, category=category
        )
        shop = Shop(store)
        if shop.model is None:
            cli.progress("The shop has no model yet, so this list goes by names and history alone: run `train`.")
        if out:
            count = lists.write_all(store, shop, request, out)
            cli.emit({"customers": count, "out": str(out)}, f"Wrote the lists of {count:,} customers to {out}.")
        else:
            answer = shop.recommend(request)
            cli.emit(answer.model_dump(), lists.as_text(answer.items))


@app.command()
def behaviour(
    email: Annotated[str | None, typer.Option(help="Show this customer's instead.")] = None,
    customer_id: Annotated[str | None, typer.Option(help="Or name them by the shop's own id.")] = None,
    n: Annotated[int, typer.Option("-n", min=1, help="The most products to show.")] = 30,
) -> None:
    """Show the counts of purchases, reviews, views and likes for the leading products, or for one customer."""
    from merchant_client import lists

    given = {field: value for field, value in {"email": email, "customer_id": customer_id}.items() if value is not None}
    with open_store() as store:
        rows = lists.behaviour(store, lists.checked(store, given).customer, n)
    table = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    cli.emit(rows, lists.in_columns(table) or "Nothing has been counted yet.")
