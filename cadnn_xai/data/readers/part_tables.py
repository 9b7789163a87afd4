"""Tables that say where the parts are in each image, and which parts each concept is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np

from ...errors import InputError, listing, raise_all, suggest, warn
from ...io.files import PathLike
from ...io.progress import log
from ...io.tables import IMAGE_SUFFIXES, Table, is_image_heading, read_table
from ...logic.names import loosely
from ..dataset import ConceptDataset
from . import shapes
from .cells import folded, is_blank, plain_code, truth
from .cropping import cropped_to_masks
from .decoding import stored_frame
from .image_paths import ImageFinder
from .marked_tables import box_headings, require_no_thousands
from .marks import SHARES, Drawing, Mark, MarkedImage, Size

_PART = ("part", "parts", "partname", "keypoint", "keypoints", "landmark", "bodypart", "region", "place")
_CONCEPT = ("concept", "concepts", "attribute", "attributes", "column", "descriptor")
_VISIBLE, _HIDDEN = ("visible", "visibility", "isvisible"), ("occluded", "hidden", "isoccluded")
_DRAWN_AT = [[f"{whose}{side}" for whose in ("image", "img", "original")] for side in ("width", "height")]
_FEWEST_FOR_PERCENT = 10
_OVERHANG = 0.05  # of the image's side: a part at the edge may be marked just past it
_MOST_PROBLEMS = 10


def _heading(table: Table, accepts: Callable[[str], bool], what: str, example: str) -> str:
    if len(headings := [heading for heading in table.headings if accepts(loosely(heading))]) != 1:
        found = f"several ({listing(headings)})" if headings else f"only {listing(table.headings)}"
        raise InputError(f"{table.path}: needs one column {what!r}, but has {found}. Head the columns {example}.")
    return headings[0]


def _in_sight(table: Table) -> list[bool]:
    """COCO's 2 is in sight, as is an empty cell."""
    shown = [True] * len(table.rows)
    for heading in (heading for heading in table.headings if loosely(heading) in (*_VISIBLE, *_HIDDEN)):
        for row, cell in enumerate(table.column(heading)):
            if (value := 1 if plain_code(cell) == "2" else truth(cell)) is None:
                raise InputError(f"{table.path}: {table.place_of(heading, cell)} has {cell!r}. Give 1 or 0.")
            shown[row] &= value != (loosely(heading) in _HIDDEN)
    return shown


def _drawn_sizes(table: Table) -> list[Size | None]:
    if len(sides := [h for name in _DRAWN_AT for h in table.headings if loosely(h) in name]) != 2:
        return [None] * len(table.rows)
    require_no_thousands(table, sides)
    cells = zip(table.rows, *map(table.column, sides), strict=True)
    return [shapes.drawn_size(width, height, f"{table.path}: line {line}") for (line, _), width, height in cells]


def _marks_in(table: Table) -> list[Mark]:
    """A mark for each row. A part that is out of sight has no coordinates."""

    def heading(name: str, accepts: Callable[[str], bool]) -> str:
        return _heading(table, accepts, name, "image,part,x,y")

    parts, (sides, as_box) = table.column(heading("part", _PART.__contains__)), box_headings(table.headings)
    if list(map(loosely, sides[2:])) == ["width", "height"]:
        raise InputError(
            f"{table.path}: 'width' and 'height' could be a box's or the image's. Head them w,h for a box, or "
            "image_width,image_height for the size at which the points were drawn."
        )
    require_no_thousands(table, axes := sides or [heading(axis, axis.__eq__) for axis in "xy"])
    cells = zip(*map(table.column, axes), strict=True)
    marks, sizes = [], _drawn_sizes(table)
    for (line, _), part, given, is_shown, size in zip(table.rows, parts, cells, _in_sight(table), sizes, strict=True):
        if is_blank(part):
            raise InputError(f"{table.path}: line {line} names no part. Name one, or remove the line.")
        if not is_shown or all(map(is_blank, given)):
            marks.append(shapes.points((), part))
        else:
            values = shapes.numbers(given, f"{table.path}: line {line} has {part!r} at", len(given))
            marks.append((as_box if sides else shapes.points)(values)._replace(names=(part,), drawn_at=size))
    return marks


def _warn_of_slips(table: Table, images: Sequence[str], parts: Sequence[str]) -> None:
    """A misspelt part would pass for a new one, and leave the right one out of sight in its image."""
    counts, marked = Counter(map(loosely, parts)), set(zip(images, map(loosely, parts), strict=True))
    spelt = {loosely(part): part for part in parts}
    lone = [row for row, part in enumerate(parts) if counts[loosely(part)] == 1]
    for row in lone[:_MOST_PROBLEMS]:
        lacking = [part for key, part in spelt.items() if (images[row], key) not in marked]
        lacking = [part for part in lacking if re.findall(r"\d+", part) == re.findall(r"\d+", parts[row])]
        if hint := suggest(parts[row], lacking):
            warn(f"{table.path}: {table.place([row])}: no other row has the part {parts[row]!r}.{hint}")


def _steps(path: str) -> tuple[str, ...]:
    steps = PurePosixPath(folded(path.replace("\\", "/")))
    return steps.with_suffix("").parts if steps.suffix in IMAGE_SUFFIXES else steps.parts


def _file_finder(table: Table, files: Sequence[str], folders: Sequence[Path]) -> Callable[[str], str | None]:
    """A cell is a path from one of the folders, or else the end of one image's path."""
    finders, by_name = [ImageFinder(folder) for folder in dict.fromkeys(folders)], defaultdict(list)
    for file in dict.fromkeys(files):
        by_name[_steps(file)[-1]].append(file)

    def find(cell: str) -> str | None:
        if not (steps := _steps(cell)):
            return None
        found = {str(path) for finder in finders if (path := finder.find(cell))}
        matches = sorted(found) or [file for file in by_name[steps[-1]] if _steps(file)[-len(steps) :] == steps]
        if matches[1:] and len(ours := set(matches).intersection(files)) == 1:
            return ours.pop()
        if matches[1:]:
            raise InputError(f"{table.path}: {cell!r} could be {listing(matches)}. Give more of each image's path.")
        return matches[0] if matches else None

    return cache(find)


def _outside(mark: Mark, size: Sequence[float]) -> bool:
    shares = np.reshape(mark.coordinates, (-1, 2)) / size
    return bool(len(shares) and (np.abs(shares.mean(axis=0) - 0.5) > 0.5 + _OVERHANG).any())


def _with_parts(splits: Sequence[ConceptDataset], path: Path, folders: Sequence[Path]) -> list[ConceptDataset]:
    table = read_table(path, lambda cell: loosely(cell) in _PART)
    cells, marks = table.column(_heading(table, is_image_heading, "image", "image,part,x,y")), _marks_in(table)
    files = [file for data in splits for file in data.files.tolist()]  # type: ignore[union-attr]
    find, rows_of = _file_finder(table, files, [*folders, path.parent]), defaultdict(list)
    for row, cell in enumerate(cells):
        rows_of[find(cell)].append(row)
    if rows_of.keys().isdisjoint(files):
        raise InputError(
            f"{path}: has none of the data's images. It names {listing(dict.fromkeys(cells[:1])) or 'none'}, and the "
            f"data has {files[0]}. Name each image as the labels do."
        )
    if lost := list(dict.fromkeys(cells[row] for row in rows_of.get(None, ()))):
        warn(f"{path}: {len(lost):,} of its images are not in this data, and are skipped: {listing(lost)}.")
    _warn_of_slips(table, [find(cell) or cell for cell in cells], [mark.names[0] for mark in marks])
    problems = []
    if (at_origin := [row for row, mark in enumerate(marks) if list(mark.coordinates) == [0, 0]])[1:]:
        problems.append(f"{table.place(at_origin)}: parts are at 0,0. If they are out of sight, leave x and y empty.")
    unscaled = [value for mark in marks if not mark.drawn_at for value in mark.coordinates]
    are_shares, first = max(unscaled, default=0) <= 1 + _OVERHANG, next(file for file in files if file in rows_of)
    if len(unscaled) >= 2 * _FEWEST_FOR_PERCENT and 50 < max(unscaled) <= 100 < min(stored_frame(Path(first))[0]) / 2:
        problems.append(
            "no x or y passes 100, though the images are much larger, so they may be percentages. If so, add the "
            "columns image_width and image_height, with 100 in each. If not, put each file's own size there."
        )

    def marked(file: str, earlier: MarkedImage | None) -> MarkedImage | None:
        if not (rows := rows_of.get(file)):
            return earlier
        image = earlier or MarkedImage(Drawing(), *stored_frame(Path(file)))
        added = list(image.drawing.marks)
        for row in rows:
            size = marks[row].drawn_at or (SHARES if are_shares else image.upright)
            if _outside(marks[row], size):
                problems.append(
                    f"{table.place([row])}: {marks[row].names[0]!r} is outside {cells[row]!r}, which is {size[0]}x"
                    f"{size[1]}. Give x and y in the file's own pixels, or leave them empty for a part out of sight."
                )
            added.append(marks[row]._replace(drawn_at=size))
        return replace(image, drawing=replace(image.drawing, marks=added))

    parts = []
    for data in splits:
        earlier = [None] * len(data) if data.marked is None else data.marked
        images = np.full(len(data), None, object)
        images[:] = list(map(marked, data.files.tolist(), earlier))  # type: ignore[union-attr]
        parts.append(data.replaced(marked=images, stated=data.stated | {"parts"}))
    raise_all(path, problems[:_MOST_PROBLEMS])
    log.info("%s: parts for %s of %s images", path, f"{len(rows_of.keys() & files):,}", f"{len(files):,}")
    return parts


def _concept_parts(data: ConceptDataset, path: Path, drawn: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """A row may name a categorical column, which stands for each of its values that has no row of its own."""
    table, known = read_table(path, lambda cell: loosely(cell) in _PART), {loosely(name): name for name in drawn}
    names, cells = (
        table.column(_heading(table, headings.__contains__, headings[0], "concept,parts"))
        for headings in (_CONCEPT, _PART)
    )
    values, problems = defaultdict(list), []
    for concept in data.concepts:
        values[loosely(re.split(r"::|: ", concept)[0])].append(concept)
    by_column: dict[str, set[str]] = defaultdict(set)
    by_name: dict[str, set[str]] = defaultdict(set)
    for row, (name, cell) in enumerate(zip(names, cells, strict=True)):
        listed = [cell] if loosely(cell) in known else re.split(r"[;|,&]", cell.strip("[]"))
        parts = [part for written in listed if not is_blank(part := written.strip(" '\""))]
        for part in (part for part in parts if loosely(part) not in known):
            has = f"There are: {listing(drawn)}." if drawn else "Give their points with --parts."
            problems.append(f"{table.place([row])}: no image has a mark for {part!r}.{suggest(part, drawn)} {has}")
        if loosely(name) not in values and not data.ontology.knows(name):
            problems.append(f"{table.place([row])}: {name!r} is no concept.{suggest(name, data.concepts)} Mend it.")
        is_column = loosely(name) in values and loosely(values[loosely(name)][0]) != loosely(name)
        for concept in values.get(loosely(name), [name]):
            (by_column if is_column else by_name)[concept].update(known.get(loosely(part), part) for part in parts)
    raise_all(path, problems[:_MOST_PROBLEMS])
    return {concept: tuple(sorted(parts)) for concept, parts in (by_column | by_name).items()}


def with_places(
    splits: Mapping[str, ConceptDataset],
    folders: Sequence[Path],
    parts: PathLike | None,
    concept_parts: PathLike | None,
    masks: str | None,
    crop_to_masks: bool,
) -> dict[str, ConceptDataset]:
    """The splits of one data set, with these options of `load_dataset`. Their images' paths start from `folders`."""
    sets = list(splits.values()) if parts is None else _with_parts(list(splits.values()), Path(parts), folders)
    if masks is None and concept_parts is None and not crop_to_masks:
        return dict(zip(splits, sets, strict=True))
    drawn = sorted({name for data in sets for name in data.marked_names()})
    if masks and not (named := [name for name in drawn if loosely(name) == loosely(masks)]):
        raise InputError(
            f"The labels have no column {masks!r} with mask files in it.{suggest(masks, drawn)} "
            + (f"They have marks for: {listing(drawn)}." if drawn else "Add one, with a file's name in each cell.")
        )
    stated = {} if concept_parts is None else _concept_parts(sets[0], Path(concept_parts), drawn)
    placed = (data.replaced(concept_parts=stated, masks=named[0] if masks else None) for data in sets)
    return dict(zip(splits, map(cropped_to_masks, placed) if crop_to_masks else placed, strict=True))
