"""Draw the training curves that cadnn_variants.py recorded."""

from itertools import cycle

import numpy as np
from common import FIGURES, load

from cadnn_xai.report.figures import STYLES, panels

if __name__ == "__main__":
    results = load("cadnn_variants")
    figure, axes = panels(2, width=5.4, height=3.8)
    for axis, backbone in zip(axes, ("mlp", "cnn"), strict=True):
        names = [name for name in results if name.startswith(backbone)]
        for name, style in zip(names, cycle(STYLES), strict=False):
            curve = 100 * np.mean(results[name]["curve"], axis=0)
            axis.plot(range(1, len(curve) + 1), curve, "--" if "faithful" in name else "-", label=name[4:], **style)
        axis.set(title=backbone.upper(), xlabel="Epoch", ylabel="Class accuracy on validation images, %")
        axis.set_xticks(range(1, len(curve) + 1))
        axis.legend(frameon=False, fontsize=8)
    axes[0].set_ylim(96, 99.6)
    figure.savefig(FIGURES / "cadnn-curves.png", dpi=90)
