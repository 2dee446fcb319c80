"""Replacing the store's data with a backup's, while keeping what must not go back in time."""

from merchant_client.store import customers, erasure
from merchant_client.store.products import Products
from merchant_client.store.sql import ANY, Db, insert, listed, scalar
from merchant_client.store.store import read_settings, write_settings
from merchant_client.store.tables import Table
from merchant_client.store.terms import NAMES

_ACCESS = ("api_key", "credential", "webhook_secret")
_NETWORK = ("ledger_entry", "peer_key", "slot_token")
_NEVER_COPIED = ("shop", "forgotten", "login", "unchanged")
_CONTACTS = f"SELECT {', '.join(NAMES)} FROM contact"


def replace_data(db: Db, old: Db, same: bool, moving: bool) -> None:
    """`same`: the backup `old` is of this very database. `moving`: its place in a network comes along."""
    known = set(old.execute("SELECT digest, at FROM forgotten"))
    since = [row for row in db.execute("SELECT digest, at FROM forgotten") if row not in known]
    opted_out = _names(db, customers.opted_out(db))
    declined = _names(db, {customer for customer, accepts in customers.marketing(db).items() if not accepts})
    private = db.execute("SELECT alias.id FROM alias JOIN product ON number = product WHERE private").fetchall()

    kept = {*_NEVER_COPIED, *(() if moving else _NETWORK), *(_ACCESS if same else ())}
    for table in Table.metadata.tables.values():
        is_carried_on = table.name in (*_ACCESS, "ledger_entry") and scalar(db, f"SELECT 1 FROM {table.name}")
        if table.name not in kept and not is_carried_on:
            columns = table.columns.keys()
            db.execute(f"DELETE FROM {table.name}")
            insert(db, table.name, columns, old.execute(f"SELECT {', '.join(columns)} FROM {table.name}"))
    if not moving:
        db.execute("DELETE FROM slot_token WHERE NOT ? OR customer NOT IN (SELECT number FROM contact)", [same])
    _restore_shop(db, old)

    # With only the later entries in place, whoever is forgotten was forgotten after the backup.
    db.execute("DELETE FROM forgotten")
    insert(db, "forgotten", ["digest", "at"], since)
    everyone = {name for contact in db.execute(_CONTACTS) for name in customers.identities(contact)}
    national = {alias: name for name in everyone if name[0] == "phone" for alias in customers.regionless(name[1])}
    for name, at in customers.forgotten_at(db, [*everyone, *national]).items():
        erasure.erase(db, [national.get(name, name)], at)
    db.executemany("INSERT INTO forgotten VALUES (?1, ?2) ON CONFLICT DO UPDATE SET at = max(at, ?2)", known)

    customers.set_opt_out(db, opted_out, True)
    db.execute(
        f"UPDATE contact SET accepts_marketing = false, marketing_at = strftime('%s') WHERE number IN {ANY}",
        [listed(customers.contacts_of(db, declined))],
    )
    products = Products(db)
    for (number,) in db.execute(f"SELECT product FROM alias WHERE id IN {ANY}", [listed(id_ for (id_,) in private)]):
        products[number]["private"] = True
    products.save()


def _names(db: Db, chosen: frozenset[int] | set[int]) -> list[customers.Identity]:
    contacts = db.execute(f"{_CONTACTS} WHERE customer IN {ANY}", [listed(chosen)])
    names = {name for contact in contacts for name in customers.identities(contact) if name[0] != "visitor_id"}
    return sorted(names - customers.placeholders(db))


def _restore_shop(db: Db, old: Db) -> None:
    """The backup's settings and salt, with the stricter of the two in matters of privacy. Revisions only rise."""
    now, then = read_settings(db), read_settings(old)
    settings, salt, others = old.execute("SELECT settings, salt, other_salts FROM shop").fetchone()
    joined = others + b"".join(db.execute("SELECT salt, other_salts FROM shop").fetchone())
    salts = {joined[start : start + customers.SALT_BYTES] for start in range(0, len(joined), customers.SALT_BYTES)}
    db.execute(
        """UPDATE shop SET settings = ?, salt = ?, other_salts = ?, catalogue_revision = catalogue_revision + 1,
        erased_revision = revision + 1""",
        [settings, salt, b"".join(sorted(salts - {salt}))],
    )
    categories = list(dict.fromkeys(then.private_categories + now.private_categories))
    write_settings(db, {"private_categories": categories, "min_shops": max(now.min_shops, then.min_shops)})
    last = scalar(old, "SELECT seq FROM sqlite_sequence WHERE name = 'contact'") or 0
    db.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'contact'", [last])
