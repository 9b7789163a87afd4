"""A sheet that shows each suspect's patches in their images, for a person to judge."""

from collections.abc import Sequence
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..audit.results import JUDGEMENT, Suspect
from .fonts import LegibleFigure

if TYPE_CHECKING:
    from ..data.dataset import ConceptDataset

MOST_SHOWN = 12
_COLUMNS, _WIDTH, _TITLE = 6, 10.0, 0.4


def flips_of(suspect: Suspect) -> str:
    return "{value:.0%} ({low:.0%} to {high:.0%})".format(**suspect["flips"])


def suspect_sheet(suspects: Sequence[Suspect], data: "ConceptDataset") -> Figure:
    shown, (height, width) = suspects[:MOST_SHOWN], data.images.shape[1:3]
    columns = _COLUMNS if width < 2 * height else _COLUMNS // 2
    figure = LegibleFigure(
        (_WIDTH, 0.7 + len(shown) * (_TITLE + _WIDTH / columns * height / width)), layout="constrained"
    )
    figure.suptitle(fill(JUDGEMENT, 110), fontsize=10)
    for number, (suspect, row) in enumerate(
        zip(shown, figure.subfigures(len(shown), squeeze=False)[:, 0], strict=True), 1
    ):
        title = f"{number}. Pasted on other classes, these turn {flips_of(suspect)} into {suspect['class']}"
        row.suptitle(title, x=0.005, ha="left", fontsize=11, parse_math=False)
        axes = row.subplots(1, columns)
        for axis, patch in zip(axes, suspect["patches"], strict=False):
            image, (left, top, right, bottom) = data.images[patch["row"]].astype(np.uint8), patch["box"]
            axis.imshow(image[..., :3].squeeze(), cmap="gray", vmin=0, vmax=255, interpolation="nearest")
            for colour, thickness in (("black", 3), ("white", 1.5)):
                corner, size = (left - 0.5, top - 0.5), (right - left, bottom - top)
                axis.add_patch(Rectangle(corner, *size, fill=False, edgecolor=colour, lw=thickness, clip_on=False))
        for axis in axes:
            axis.set_axis_off()
    return figure
