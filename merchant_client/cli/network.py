"""Commands for the network and for keys."""

import sys
from typing import Annotated, Literal

import typer

from merchant_client.cli.opening import open_store
from shared import cli
from shared.errors import UserError

app = typer.Typer()
keys = typer.Typer(help="Keys for your site and its backend.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(keys, name="keys")


@app.command()
def join(
    invite: Annotated[str, typer.Argument(help="The invitation from the network's operator.")],
    yes: Annotated[bool, typer.Option("--yes", help="Agree without being asked.")] = False,
) -> None:
    """Join a network. Shows what will be shared, and asks first."""
    from merchant_client.network import joining
    from shared.membership import Invitation

    invitation = Invitation.parse(invite)
    with open_store() as store:
        cli.progress(str(joining.offer(store, invitation)))
        if not yes:
            print("Join? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise UserError("not joined: answer y, or give --yes, to agree")
        joined = joining.join(store, invitation).summary()
    cli.emit(joined.model_dump(), f"Joined as {joined.describe()}. Keep `run` going to take part in rounds.")


@app.command()
def leave(
    force: Annotated[bool, typer.Option("--force", help="Leave even if the coordinator cannot be told.")] = False,
) -> None:
    """Leave the network: withdraw the storefront, and delete the keys and what was learnt from it."""
    from merchant_client.network import joining

    with open_store() as store:
        joining.leave(store, force)
        from merchant_client.training import forget_network

        forget_network(store)
    cli.emit({"left": True}, "Left the network.")


@app.command()
def ledger() -> None:
    """List every message that has left this shop."""
    from rich.filesize import decimal

    from merchant_client.network.ledger import read

    with open_store() as store:
        totals, entries = read(store)
    messages = len(entries) + sum(total.messages for total in totals)
    size = sum(entry.size for entry in entries) + sum(total.size for total in totals)
    rows = [(total.month, total.kind, total.size, f"{total.messages:,} earlier messages") for total in totals]
    rows += [(f"{entry.at.astimezone():%Y-%m-%d %H:%M:%S}", entry.kind, entry.size, entry.purpose) for entry in entries]
    width = max((len(row[1]) for row in rows), default=0)
    lines = [f"{at:19}  {kind:{width}}  {decimal(sent):>10}  {purpose}" for at, kind, sent, purpose in rows]
    lines.append(
        f"{messages:,} messages, {decimal(size)}. Check-ins, which carry only this shop's key, are not listed."
    )
    data = {
        "entries": [entry.model_dump(mode="json", exclude={"id"}) for entry in entries],
        "earlier": [total.model_dump() for total in totals],
        "messages": messages,
        "size": size,
    }
    cli.emit(data, "\n".join(lines) if messages else "Nothing has left this shop.")


@keys.command()
def create(
    scope: Annotated[
        Literal["secret", "public", "coordinator", "coordinator-public"],
        typer.Option(help="secret: for your backend. public: for web pages. The other two ask the coordinator."),
    ],
) -> None:
    """Make a key and print it. It cannot be shown again."""
    from merchant_client.service import keys as api_keys

    with open_store() as store:
        if scope == "secret" or scope == "public":
            key = api_keys.create(store, scope)
        else:
            from merchant_client.network.backend import create_key

            key = create_key(store, scope)
    cli.emit({"key": key, "scope": scope}, key)


@keys.command()
def revoke(key: str) -> None:
    """Stop a key from working."""
    from merchant_client.network.backend import PREFIX, revoke_key
    from merchant_client.service import keys as api_keys

    with open_store() as store:
        if key.startswith(PREFIX):
            revoke_key(store, key)
        elif not api_keys.revoke(store, key):
            raise UserError("this shop has no such key")
    cli.emit({"revoked": True}, "Revoked.")


@keys.command()
def signing() -> None:
    """Print the key with which your backend signs a customer in to the widget. Keep it secret."""
    from merchant_client.service.keys import signing_key

    with open_store() as store:
        key = signing_key(store)
    cli.emit({"key": key}, key)


@keys.command()
def network() -> None:
    """Print the network key, in hex, for a backend that works out pseudonyms itself. Keep it secret."""
    from merchant_client.network.joining import network_key

    with open_store() as store:
        key = network_key(store).hex()
    cli.emit({"key": key}, key)


@keys.command()
def pseudonym(identity: Annotated[str, typer.Argument(help="An email, or what the network links by.")]) -> None:
    """Print the pseudonym by which the coordinator can be asked for a customer's list."""
    from merchant_client.network.backend import pseudonym_of

    with open_store() as store:
        name = pseudonym_of(store, identity)
    cli.emit({"pseudonym": name}, name)
