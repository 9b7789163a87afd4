"""Figure 7: the first test train that is type B for being a long freight train, with network B's justification."""

import textwrap

import numpy as np
import trains
from common import FIGURES, flags, save

import cadnn_xai as cx
from cadnn_xai.report.figures import panels

if __name__ == "__main__":
    settings = flags(__doc__, seed=trains.TEST_SEED)
    data = cx.make_trains(100, seed=settings.seed)
    row = int(np.flatnonzero((data.labels(["TypeB", "PassengerTrain"]) == (1, 0)).all(axis=1))[0])
    (explanation,) = cx.Explainer.load(trains.model_folder("TypeB")).explain(
        data.images[row : row + 1], **trains.AS_IN_THE_PAPER
    )
    argument = explanation.arguments[0]
    figure, (axis,) = panels(1, width=7, height=3.1)
    axis.imshow(data.images[row])
    axis.set_axis_off()
    axis.text(0, -0.07, textwrap.fill(argument.text, 76), transform=axis.transAxes, va="top", fontsize=11.5)
    axioms = "\n".join(argument.justification.axioms)
    axis.text(0, -0.36, axioms, transform=axis.transAxes, va="top", fontsize=9.5, family="monospace", color="#555")
    figure.savefig(FIGURES / "explanation.png", dpi=100, bbox_inches="tight")
    save("mapping_example", settings, {"row": row, "text": str(explanation)})
