"""Reading CSV, Excel, JSON Lines and Parquet files, compressed or not, into a `Table`."""

import bz2
import codecs
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from merchant_client.importers.column import Column, encode
from merchant_client.importers.recognition import known_headings
from merchant_client.importers.rows import Options
from merchant_client.importers.spreadsheet import unguard
from merchant_client.importers.table import MAX_COLUMNS, Table, plain, text
from shared.errors import UserError

MAX_BYTES = 2**30
HEAD_ROWS = 50
"""How far down a header may be."""

_Grid = Sequence[Sequence[Any]]


def read(path: Path, options: Options) -> Table:
    known = known_headings() | {plain(heading) for heading in options.map.values()}
    try:
        name, content = _unpack(path)
        suffix = Path(name).suffix.lower()
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _excel(path.name, content, known)
        if suffix in (".parquet", ".pq") or content[:4] == content[-4:] == b"PAR1":
            return _parquet(path.name, content)
        content = content.removeprefix(codecs.BOM_UTF8)
        blank = not content or content.decode().isspace()  # which also checks that all of it is UTF-8
        if b"\0" in content:
            raise UserError(f"{path.name} holds NUL bytes, so it is damaged or no text: save it again as 'CSV UTF-8'")
        if blank:
            raise UserError(f"{path.name} is empty")
        if suffix in (".json", ".jsonl", ".ndjson") or content.startswith(b'{"'):
            return _json(path.name, content.decode())
        return _csv(path.name, content, known)
    except UnicodeError as error:
        raise UserError(f"{path.name} is not UTF-8 text: in your spreadsheet, save it as 'CSV UTF-8'") from error
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        pa.ArrowException,
        RuntimeError,
    ) as error:
        raise UserError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def _unpack(path: Path) -> tuple[str, bytes]:
    openers: dict[str, Callable[[Path], Any]] = {
        ".gz": gzip.open,
        ".bz2": bz2.open,
        ".xz": lzma.open,
        ".zst": pa.input_stream,
        ".zip": _only_member,
    }
    opener = openers.get(path.suffix.lower())
    content = io.BytesIO()  # which gives up its bytes without copying them
    with opener(path) if opener else path.open("rb") as file:
        while max(content.tell(), path.stat().st_size) <= MAX_BYTES:
            if not content.write(file.read(2**22)):
                name = file.name if opener is _only_member else path.stem if opener else path.name
                return name, content.getvalue()
    raise UserError(f"{path.name} holds more than {MAX_BYTES // 2**30} GB: split it by date")


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/|(^|/)\.", name)]
        if len(names) != 1:
            raise UserError(f"{path.name} holds {len(names)} files: unpack it and import those that you want")
        return archive.open(names[0])


def _header(grid: _Grid, known: set[str]) -> tuple[int, int]:
    """How many known headings the likeliest header has, and its row."""
    scores = [len(known & {plain(text(cell)) for cell in row}) for row in grid[:HEAD_ROWS]] or [0]
    return max(scores), scores.index(max(scores)) if any(scores) else 0


def _csv(source: str, content: bytes, known: set[str]) -> Table:
    csv.field_size_limit(MAX_BYTES)
    heads = {separator: _head(content, separator) for separator in ",;\t|"}
    separator = max(heads, key=lambda s: (_header(heads[s], known)[0], max(map(len, heads[s]))))
    start, width = _header(heads[separator], known)[1], max(map(len, heads[separator]))
    if width > MAX_COLUMNS:
        raise UserError(f"{source} has more than {MAX_COLUMNS} columns")
    try:
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            names=range(width + 1),  # one to spare, for a row with a stray separator
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        cause = "a quote is never closed" if "EOF inside" in str(error) else "a row has more cells than the header"
        row = re.search(r"(row|line) (\d+)", str(error))
        raise UserError(
            f"{source}: {cause}" + (f", at row {int(row[2]) + (row[1] == 'row')}" if row else "")
        ) from error
    columns = [Column(cells.tolist(), codes) for codes, cells in (pd.factorize(frame[c].to_numpy()) for c in frame)]
    lines = np.arange(1, len(frame) + 1)
    if content.count(b"\n") > len(frame) - (not content.endswith(b"\n")):
        breaks = np.sum([column.map(lambda cell: cell.count("\n")).array(np.intp) for column in columns], axis=0)
        lines += np.cumsum(breaks) - breaks
    table = _below(source, [column.map(lambda cell: unguard(cell.strip())) for column in columns], lines, start)
    table.decimal = "." if separator == "," else None
    return table


def _head(content: bytes, separator: str) -> _Grid:
    start = content[: 2**20].decode(errors="ignore")[: 2**18]  # the cut may split a character
    rows = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(rows, HEAD_ROWS))


def _excel(source: str, content: bytes, known: set[str]) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in loaded}
    except CalamineError as error:
        raise UserError(f"cannot read {source} as a spreadsheet: {error}") from error
    if not (sheets := {name: grid for name, grid in sheets.items() if grid}):
        raise UserError(f"{source} is empty")
    name = max(sheets, key=lambda name: _header(sheets[name], known)[0])
    grid = sheets.pop(name)
    columns = [_cells(cells) for cells in zip(*grid, strict=True)]
    table = _below(source, columns, np.arange(1, len(grid) + 1), _header(grid, known)[1])
    table.notes += [f"Only the sheet {name!r} was read, not {other!r}." for other in sheets]
    return table


def _parquet(source: str, content: bytes) -> Table:
    import pyarrow.parquet as pq

    data = pq.ParquetFile(pa.BufferReader(content)).read()
    columns = [_cells(column.to_pylist()) for column in data.columns]
    return Table(source, data.column_names, columns, np.arange(1, len(data) + 1))


def _json(source: str, document: str) -> Table:
    whole = document.lstrip().startswith("[")
    parts = {1: document} if whole else {n: line for n, line in enumerate(document.split("\n"), 1) if line.strip()}
    records = []
    for number, part in parts.items():
        try:
            records.append(json.loads(part))
        except ValueError as error:
            raise UserError(f"{source}: line {number + getattr(error, 'lineno', 1) - 1} is not valid JSON") from error
    return Table.of_records(source, records[0]) if whole else Table.of_records(source, records, list(parts))


def _cells(cells: Iterable[object]) -> Column[str]:
    return encode(map(text, cells))


def _below(source: str, columns: list[Column[str]], lines: NDArray[np.intp], start: int) -> Table:
    """The table under the header in row `start`, without empty rows."""
    filled = np.any([column.where() for column in columns], axis=0)
    filled[: start + 1] = False
    return Table(source, [column.at(start) for column in columns], [c[filled] for c in columns], lines[filled])
