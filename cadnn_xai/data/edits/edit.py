"""An edit as a user states it: a change to the picture, and the values that it leaves some concepts with."""

import re
import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...errors import InputError, require_choice
from ...io.storage import Array, allocate
from ...io.tables import probability_in
from ..dataset import ConceptDataset
from ..regions import Regions, places_of
from .pictures import BUILT_IN, OF_COLOUR, PixelChange, hidden

HIDE = "hide"
Effects = Mapping[str, bool | None]
_SPELLINGS = {"gray": "grey", "flip-horizontal": "flip"}
_IMAGES_PER_CALL = 256


@dataclass(frozen=True)
class Edit:
    """A change to pictures, and what it does to concepts. The concepts that it does not name stay as they are.

    Args:
        change: a built-in edit's name, or a function from (N, H, W, C) float pixels, 0 to 255, to as many others.
        effects: each affected concept's value afterwards: True, False, or None for unknown.

    >>> import cadnn_xai as cx
    >>> cx.Edit(lambda images: 255 - images, {"Dark": None}).effects
    {'Dark': None}
    """

    change: str | PixelChange
    effects: Effects = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not callable(self.change):
            require_choice("edit", self.change, [*BUILT_IN, HIDE])
        if not isinstance(self.effects, Mapping) or any(
            effect not in (True, False, None) for effect in self.effects.values()
        ):
            raise InputError(f"An edit's effects map concepts to True, False or None, but they are {self.effects!r}.")

    @property
    def name(self) -> str:
        return self.change if isinstance(self.change, str) else getattr(self.change, "__name__", "function")

    def reachable(self, data: ConceptDataset) -> np.ndarray:
        """The rows that it can be applied to."""
        if self.change in OF_COLOUR and data.images.shape[-1] != 3:
            raise InputError(f"The edit {self.change!r} needs colour images. Leave it out.")
        if self.change != HIDE:
            return np.arange(len(data))
        cover = self._cover(data)
        return np.flatnonzero([cover(row).any() for row in range(len(data))])

    def _cover(self, data: ConceptDataset) -> Callable[[int], np.ndarray]:
        """For a row, the places of the concepts that become false or unknown."""
        places = places_of(data, [name for name, value in self.effects.items() if value is not True]).values()
        regions, nothing = Regions(data), np.zeros(data.images.shape[1:3], bool)

        def cover(row: int) -> np.ndarray:
            found = (regions.of(row, place) for place in set(places))
            return np.asarray(np.any([nothing, *(region for region in found if region is not None)], axis=0))

        return cover

    def applied(self, data: ConceptDataset) -> Array:
        edited, cover = allocate(data.images.shape, data.images.dtype), self.change == HIDE and self._cover(data)
        for first in range(0, len(data), _IMAGES_PER_CALL):
            images = np.array(data.images[first : first + _IMAGES_PER_CALL], np.float32)
            if cover:
                changed = np.stack([hidden(image, cover(row)) for row, image in enumerate(images, first)])
            else:
                changed = np.asarray((BUILT_IN[self.change] if isinstance(self.change, str) else self.change)(images))
            if changed.shape != images.shape or changed.dtype.kind not in "uif" or not np.isfinite(changed).all():
                raise InputError(
                    f"The edit {self.name!r} was given pixels of shape {images.shape}, and returned {changed.dtype} of "
                    f"shape {changed.shape}. Return finite pixels from 0 to 255, in the same shape."
                )
            edited[first : first + len(changed)] = np.clip(
                changed if edited.dtype.kind == "f" else changed.round(), 0, 255
            )
        return edited


Edits = str | Edit | Sequence[str | Edit] | None


def effects_in(text: str, place: str) -> dict[str, bool | None]:
    """From `A=false, B=true`."""
    effects: dict[str, bool | None] = {}
    while text := text.strip(" ,;"):
        try:
            if not (setting := re.match(r"([^=]+?)\s*=\s*([^\s,;=]+)\s*([,;]|$)", text)):
                raise ValueError
            if (value := probability_in(setting[2])) not in (0, 1, None):
                raise ValueError
        except ValueError:
            raise InputError(f"{place}: cannot read {text!r}. Write NAME=true, NAME=false or NAME=unknown.") from None
        if setting[1] in effects:
            raise InputError(f"{place}: gives {setting[1]!r} twice. Keep one.")
        effects[setting[1]], text = None if value is None else bool(value), text[setting.end() :]
    return effects


def _function(path: Path, name: str) -> PixelChange:
    if not path.is_file():
        raise InputError(f"{path}: does not exist. Name a Python file and its function, such as edits.py:fade.")
    function: PixelChange | None = runpy.run_path(str(path)).get(name)
    if not callable(function):
        raise InputError(f"{path}: has no function {name!r}. Name one that takes and returns a batch of images.")
    return function


def _parsed(text: str, folder: Path) -> Edit:
    place = f"The edit {text!r}"
    if in_file := re.fullmatch(r"\s*(.+?\.py):(\w+)\s*(?::(.*))?", text):
        return Edit(_function(folder / in_file[1], in_file[2]), effects_in(in_file[3] or "", place))
    name, _, effects = text.partition(":")
    name = "-".join(name.lower().replace("_", " ").split())
    return Edit(_SPELLINGS.get(name, name), effects_in(effects, place))


def as_edits(edits: Edits, folder: Path = Path()) -> list[Edit]:
    """The path of a function's file starts from `folder`."""
    given = [] if edits is None else [edits] if isinstance(edits, str | Edit) else edits
    if not isinstance(given, Sequence) or not all(isinstance(edit, str | Edit) for edit in given):
        raise InputError(f'edit is a text such as "grey: Red=false", an Edit, or a list of those, not {edits!r}.')
    return [_parsed(edit, folder) if isinstance(edit, str) else edit for edit in given]
