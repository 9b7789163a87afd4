"""A COCO annotation file as a label table: a category holds of an image if some annotation of it says so."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from ...errors import InputError, listing
from ...io.files import decode, read_bytes
from ...io.tables import MOST_BYTES, MOST_COLUMNS, Table
from .marks import Drawing, Mark


def _number(text: str) -> float:
    """An id that went through pandas comes back as 3.0."""
    return int(value) if (value := float(text)).is_integer() else value


def _entries(content: Any, part: str, keys: dict[str, Any], path: Path) -> list[dict[str, Any]]:
    entries = content.get(part) if isinstance(content, dict) else None
    if not isinstance(entries, list):
        raise InputError(f"{path}: has no list of {part!r}, so it is not in COCO's layout. Export it as COCO, or CSV.")
    for number, entry in enumerate(entries, 1):
        for key, kind in keys.items():
            if not (isinstance(entry, dict) and isinstance(entry.get(key), kind)):
                raise InputError(f"{path}: entry {number} of {part!r} has no usable {key!r}. Export it again.")
    return entries


def _by_id(content: Any, part: str, key: str, path: Path) -> dict[str, str]:
    entries = _entries(content, part, {"id": int | str, key: str}, path)
    for own in ("id", key):
        if twice := [value for value, n in Counter(str(entry[own]).strip() for entry in entries).items() if n > 1]:
            raise InputError(f"{path}: several {part} have the {own} {listing(twice)}. Give each its own.")
    if not entries:
        raise InputError(f"{path}: has no {part}. Export it again.")
    return {str(entry["id"]): entry[key].strip() for entry in entries}


def read_coco(path: Path) -> tuple[Table, dict[str, Drawing]]:
    try:
        content = json.loads(decode(read_bytes(path, MOST_BYTES), path), parse_float=_number)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not JSON ({error}). Export it again.") from error
    files, names = _by_id(content, "images", "file_name", path), _by_id(content, "categories", "name", path)
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{path}: has {len(names):,} categories; the limit is {MOST_COLUMNS:,}. Remove some.")
    boxes: dict[str, dict[str, list[Any]]] = {file: {} for file in files.values()}
    annotations = _entries(content, "annotations", {"image_id": int | str, "category_id": int | str}, path)
    for number, entry in enumerate(annotations, 1):
        for key, known in (("image_id", files), ("category_id", names)):
            if str(entry[key]) not in known:
                raise InputError(
                    f"{path}: annotation {number} has the {key} {entry[key]!r}, which is not listed. Add it."
                )
        own = boxes[files[str(entry["image_id"])]].setdefault(names[str(entry["category_id"])], [])
        match entry.get("bbox"):
            case [int() | float() as x, int() | float() as y, int() | float() as width, int() | float() as height]:
                own.append((x, y, x + width, y + height))
            case None | []:
                pass  # a tag on the whole image
            case other:
                raise InputError(f"{path}: annotation {number} has the bbox {other!r}. Give [x, y, width, height].")
    rows = [
        (number, [file, *("1" if name in boxes[file] else "0" for name in names.values())])
        for number, file in enumerate(files.values(), 1)
    ]
    return Table(path, ["file_name", *names.values()], rows, row_names=list(files.values())), {
        file: Drawing(None, [Mark((name,), "box", box) for name, each in named.items() for box in each])
        for file, named in boxes.items()
    }
