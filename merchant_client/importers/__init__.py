"""From a merchant's files and the API's rows to the store.

A file is read into a `Table` of text, a `Layout` turns that into canonical `Rows`, and the writer for their kind
checks and stores them. Only reading a file needs pandas.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from merchant_client.importers import catalogue, contacts, feedback, orders
from merchant_client.importers.fields import Kind
from merchant_client.importers.recognition import canonical, recognise
from merchant_client.importers.report import Report
from merchant_client.importers.rows import Options, Rows
from merchant_client.importers.table import Table
from merchant_client.store import Settings, Store
from merchant_client.store.sql import Db, large_cache
from merchant_client.store.store import read_settings, write_settings
from shared.errors import UserError

__all__ = ["Kind", "Options", "Report", "import_file", "import_files", "import_rows", "write_rows"]

_DEFAULTS = Options()
_WRITERS: dict[Kind, Callable[[Db, Rows], None]] = {  # in the order in which files are best stored
    "products": catalogue.write,
    "customers": contacts.write,
    "orders": orders.write,
    "reviews": feedback.write_reviews,
    "events": feedback.write_events,
}


def import_files(store: Store, paths: Sequence[Path], options: Options = _DEFAULTS) -> list[Report]:
    """Store all of these files or, if one cannot be used, none. A `timezone` becomes the shop's if it has none."""
    from merchant_client.importers.files import read

    if options.timezone:
        Settings().changed({"timezone": options.timezone})
    batches = [recognise(read(Path(path), options), options) for path in paths]
    for ours, theirs in options.map.items():
        if not any(ours in rows.mapped for rows in batches):
            raise UserError(f"--map {ours}={theirs}: no file has a column {theirs!r} that can be its {ours}")
    with store.writing() as db, large_cache(db):
        if options.timezone and "timezone" not in read_settings(db).model_fields_set:
            write_settings(db, {"timezone": options.timezone})
            batches[0].report.notes.append(f"The shop's time zone is now {options.timezone}.")
        for rows in sorted(batches, key=lambda rows: list(_WRITERS).index(rows.report.kind)):
            _write(db, rows)
    return [rows.report for rows in batches]


def import_file(store: Store, path: Path, options: Options = _DEFAULTS) -> Report:
    return import_files(store, [path], options)[0]


def import_rows(store: Store, kind: Kind, rows: list[dict[str, Any]]) -> Report:
    """Store canonical rows. One faulty row refuses them all, since a program is there to hear of it."""
    batch = canonical(Table.of_records(kind, rows), kind)
    _check_types(rows, batch.report)
    batch.strict, batch.stated_at = True, int(time.time())
    with store.writing() as db:
        _write(db, batch)
    return batch.report


def write_rows(db: Db, kind: Kind, rows: list[dict[str, Any]], stated_at: int, whole: bool = False) -> Report:
    """Store a platform's rows within a transaction. Faulty ones are skipped, as in a file."""
    batch = canonical(Table.of_records(kind, rows), kind)
    batch.stated_at, batch.whole = stated_at, whole
    _write(db, batch)
    return batch.report


def _check_types(rows: list[dict[str, Any]], report: Report) -> None:
    """Refuse the JSON values that have no meaning as the text of a cell."""
    for number, row in enumerate(rows, 1):
        nested = row["customer"].items() if isinstance(row.get("customer"), dict) else ()
        for name, value in (*row.items(), *nested):
            if isinstance(value, float) and not math.isfinite(value):
                fault = "is not a finite number"
            elif isinstance(value, dict) or (isinstance(value, list) and name != "aliases"):
                fault = "must be text or a number"
            else:
                continue
            if name != "customer" and name not in report.ignored:
                raise UserError(f"{report.source}, row {number}: {name[:60]} {fault}")


def _write(db: Db, rows: Rows) -> None:
    settings = read_settings(db)
    rows.options = replace(rows.options, timezone=rows.options.timezone or settings.timezone)
    rows.phone_region = settings.phone_region
    _WRITERS[rows.report.kind](db, rows)
    faults = [skip for skip in rows.report.skips if skip.fault]
    if faults and not len(rows) and sum(skip.rows for skip in faults) * 2 > rows.report.read:
        raise UserError(f"{rows.report.source}: no row can be used; line {faults[0].lines[0]}: {faults[0].cause}")
