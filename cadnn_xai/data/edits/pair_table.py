"""Read a table of before-and-after pictures that a user made."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError, raise_all
from ...io.storage import Array, take
from ...io.tables import read_table
from ..dataset import ConceptDataset
from ..readers.image_paths import ImageFinder
from ..readers.images import read_images
from .edit import Effects, effects_in

_HEADINGS = ("before", "after", "change")


class PairTable(NamedTuple):
    files: list[Path]
    before: Array
    after: Array
    effects: list[Effects]

    def subset(self, chosen: np.ndarray) -> "PairTable | None":
        """The pairs in a mask, or None if there are none."""
        if not (rows := np.flatnonzero(chosen).tolist()):
            return None
        files, effects = [self.files[row] for row in rows], [self.effects[row] for row in rows]
        return PairTable(files, take(self.before, rows), take(self.after, rows), effects)


def read_pairs(path: Path, data: ConceptDataset) -> PairTable:
    """The pictures are brought to the size of `data`'s. `files` has the ones from before."""
    table = read_table(path, lambda cell: cell.casefold() in _HEADINGS)
    *sides, changes = (table.column(table.heading(name, "a table of pairs")) for name in _HEADINGS)
    finder, problems, effects = ImageFinder(path.parent), [], []
    files = [list(map(finder.find, cells)) for cells in sides]
    for row, text in enumerate(changes):
        place = table.place([row])
        for cells, side_files in zip(sides, files, strict=True):
            if side_files[row] is None:
                problems.append(f"{place}: {cells[row]!r} is no file. Give its path from {path.parent}.")
        try:
            effects.append(effects_in(text, place))
        except InputError as error:
            problems.append(str(error))
            continue
        for name in effects[-1]:
            try:
                data.ontology.expression(name)
            except InputError as error:
                problems.append(f"{place}: {error}")
    if not any(changes):
        problems.append("the column 'change' is empty. Say what changed in some pairs, such as Red=false.")
    raise_all(path, problems[:20])
    paths = [list(filter(None, side_files)) for side_files in files]
    (before, one), (after, other) = (
        read_images(side_paths, data.images.shape[1:], data.resize, data.white_level) for side_paths in paths
    )
    raise_all(path, [*one, *other][:20])
    return PairTable(paths[0], before, after, list(effects))
