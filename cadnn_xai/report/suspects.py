"""A sheet that pictures each suspect, for a person to judge."""

from collections.abc import Sequence
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..audit.findings import as_percent
from ..audit.results import JUDGEMENT, EditedExample, Suspect
from .fonts import LegibleFigure

if TYPE_CHECKING:
    from ..data.dataset import ConceptDataset

MOST_SHOWN = 12
_COLUMNS, _WIDTH, _TITLE = 6, 10.0, 0.6


def _show(axis: Axes, image: np.ndarray, caption: str = "") -> None:
    axis.imshow(image[..., :3].astype(np.uint8).squeeze(), cmap="gray", vmin=0, vmax=255, interpolation="nearest")
    axis.set_title(fill(caption, 24), fontsize=8, parse_math=False)


def _title(suspect: Suspect) -> str:
    lost = f" Removed, it costs the class {as_percent(suspect['lost'])}." if suspect["lost"] else ""
    return f"{suspect['class']}: {suspect['cause']}. Added, it turns {as_percent(suspect['flips'])} of others.{lost}"


def suspect_sheet(
    suspects: Sequence[Suspect], data: "ConceptDataset", changes: Sequence[Sequence[EditedExample]]
) -> Figure:
    """A suspect that has `changes` is shown before and after, and any other by its patches."""
    shown, (height, width) = suspects[:MOST_SHOWN], data.images.shape[1:3]
    columns = _COLUMNS if width < 2 * height else 4
    figure = LegibleFigure(
        (_WIDTH, 0.7 + len(shown) * (_TITLE + _WIDTH / columns * height / width)), layout="constrained"
    )
    figure.suptitle(fill(JUDGEMENT, 110), fontsize=10)
    rows = figure.subfigures(len(shown), squeeze=False)[:, 0]
    for number, (suspect, pairs, row) in enumerate(zip(shown, changes, rows, strict=False), 1):
        row.suptitle(f"{number}. {_title(suspect)}", x=0.005, ha="left", fontsize=11, parse_math=False)
        axes = row.subplots(1, columns)
        for (one, other), change in zip(axes.reshape(-1, 2), pairs, strict=False):
            _show(one, change.before, f"Before: {change.caption_before}")
            _show(other, change.after, f"After: {change.caption_after}")
        for axis, patch in zip(axes, () if pairs else suspect["patches"], strict=False):
            _show(axis, data.images[patch["row"]])
            left, top, right, bottom = patch["box"]
            for colour, thickness in (("black", 3), ("white", 1.5)):
                corner, size = (left - 0.5, top - 0.5), (right - left, bottom - top)
                axis.add_patch(Rectangle(corner, *size, fill=False, edgecolor=colour, lw=thickness, clip_on=False))
        for axis in axes:
            axis.set_axis_off()
    return figure
