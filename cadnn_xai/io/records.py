"""Tables that are stored as records, in JSON or Parquet, with their values as the text of cells."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError

Record = tuple[int, Any]


def _number(text: str) -> float:
    """An id that went through pandas comes back as 3.0."""
    return int(value) if (value := float(text)).is_integer() else value


def parse_json(text: str, place: object) -> Any:
    try:
        return json.loads(text, parse_float=_number)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: is not JSON ({error}). Export it again.") from error


def as_cell(value: Any) -> str:
    """A list or a mapping stays JSON."""
    if value is None:
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value).strip()


def json_lines(text: str, path: Path) -> Iterator[Record]:
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.strip():
            yield number, parse_json(line, f"{path}, line {number}")


def parquet_records(data: bytes, path: Path) -> Iterator[Record]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{path}: is a Parquet file. Run `pip install cadnn-xai[parquet]`, or save it as CSV."
        ) from None
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        pictures = [field.name for field in file.schema_arrow if "bytes: binary" in str(field.type)]
        if not pictures:
            batches = file.iter_batches(batch_size=64, use_threads=False)
            yield from enumerate((record for batch in batches for record in batch.to_pylist()), 1)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is not a whole Parquet file ({error}). Save it again.") from error
    if pictures:
        raise InputError(
            f"{path}: the column {pictures[0]!r} holds the images themselves. Save each as a file, and give its name."
        )


def as_rows(records: Iterable[Record], path: Path, most_bytes: int) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The headings, and each record's number and cells. A key that a record lacks gives a blank."""
    headings: dict[str, None] = {}
    rows, size = [], 0
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(f'{path}: record {number} is not like {{"file_name": "a.png", "Red": true}}. Mend it.')
        cells = {key.strip(): as_cell(value) for key, value in record.items()}
        headings.update(dict.fromkeys(cells))
        rows.append((number, cells))
        size += sum(map(len, cells.values()))
        if size + len(rows) * len(headings) > most_bytes:
            raise InputError(f"{path}: unpacks to more than the limit of {most_bytes >> 20} MB. Split it.")
    return list(headings), [(number, [cells.get(heading, "") for heading in headings]) for number, cells in rows]
