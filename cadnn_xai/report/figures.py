"""Figures of what the audit computed. Colours are Okabe and Ito's, and each series also has its own marker."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..audit.results import Audit, FreeNeuron
from ..io.pictures import FAINTEST_LOG_ODDS, heat_picture, picture
from .fonts import LegibleFigure
from .summary import Audits, Measure

STYLES = [
    {"color": colour, "marker": marker, "markersize": 5}
    for colour, marker in zip(
        ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"), "os^Dv<>", strict=True
    )
]


def _text(name: str) -> str:
    """A user's name, with its dollars kept from starting a formula."""
    return name.replace("$", r"\$")


def panels(count: int, width: float = 4.4, height: float = 3.2, columns: int = 3) -> tuple[Figure, list[Any]]:
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = LegibleFigure((width * columns, height * rows), dpi=130, layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _legend(axis: Any, labels: Sequence[str]) -> None:
    axis.legend(axis.get_legend_handles_labels()[0], [_text(label) for label in labels], frameon=False, fontsize=9)


def _lines(
    series: Mapping[str, tuple[Sequence[float], Sequence[float]]], order: Sequence[str], x: str, y: str
) -> Figure:
    figure, (axis,) = panels(1)
    for name, style in zip(order, cycle(STYLES), strict=False):
        if name in series:
            axis.plot(*series[name], label="series", **style)
    axis.set(xlabel=x, ylabel=y)
    axis.xaxis.set_major_locator(MaxNLocator(integer=True))
    axis.yaxis.set_major_formatter(PercentFormatter(1))
    _legend(axis, list(series))
    return figure


def _concept_figure(audits: Audits) -> Figure | None:
    decodings: dict[str, dict[str, Any]] = {
        method: {
            name: tests["decodable"]
            for name, tests in runs[0]["concepts"].items()
            if tests["decodable"]["auc_within_class"]
        }
        for method, runs in audits.items()
    }
    names = list(dict.fromkeys(name for by_name in decodings.values() for name in by_name))[:60]
    if not names:
        return None
    figure, (axis,) = panels(1, height=max(3.2, 1.2 + 0.1 * len(names) * len(audits)))
    for index, (by_name, style) in enumerate(zip(decodings.values(), cycle(STYLES), strict=False)):
        shown = [name for name in names if name in by_name]
        rows = [names.index(name) + (index + 0.5) / len(audits) * 0.7 - 0.35 for name in shown]
        areas = np.array(
            [[by_name[name]["auc_within_class"][key] for name in shown] for key in ("value", "low", "high")]
        )
        axis.errorbar(areas[0], rows, xerr=np.abs(areas[1:] - areas[0]), linestyle="", label="series", **style)
        controls = [max(c["auc_within_class"]["value"] for c in by_name[name]["controls"].values()) for name in shown]
        (control,) = axis.plot(controls, rows, "|", color="black")
    axis.set_yticks(range(len(names)), [_text(name) for name in names])
    axis.invert_yaxis()
    axis.set_xlabel("AUC within class")
    handles = [*axis.get_legend_handles_labels()[0], control]
    figure.legend(
        handles, [*map(_text, audits), "best control"], loc="outside upper center", ncols=2, frameon=False, fontsize=9
    )
    return figure


def _risk_figure(audits: Audits) -> Figure | None:
    reviews = {name: review for name, runs in audits.items() if (review := runs[0]["review"]) and review["curve"]}
    if not reviews:
        return None
    figure, (axis,) = panels(1)
    for name, style in zip(audits, cycle(STYLES), strict=False):
        if review := reviews.get(name):
            answered = [point["answered"] for point in review["curve"]]
            risks = [point["risk"] for point in review["curve"]]
            here = (
                [answered.index(share["value"])] if (share := review["answered"]) and share["value"] in answered else []
            )
            axis.plot(
                answered, [risk["value"] for risk in risks], label="series", markevery=here, **style | {"markersize": 8}
            )
            if review["promised"]:
                axis.axhline(review["promised"], color=style["color"], linestyle="--", linewidth=1)
    axis.set(xlabel="Answers let through", ylabel="Wrong class or false first reason", xlim=(0, 1.02))
    for side in (axis.xaxis, axis.yaxis):
        side.set_major_formatter(PercentFormatter(1))
    _legend(axis, list(reviews))
    return figure


def audit_figures(
    audits: Audits, histories: Mapping[str, Sequence[Mapping[str, float]]]
) -> dict[str, tuple[Figure, str]]:
    """Each figure with its caption, by file name. They show the first seed."""
    figures = {}
    if risks := _risk_figure(audits):
        caption = "Risk against the share answered. A marker is where review begins, and a dashed line is a promise."
        figures["risk"] = (risks, caption)
    for key, what in (("class_accuracy", "Class accuracy"), ("concept_accuracy", "Concept accuracy")):
        series = {
            n: (range(1, len(h) + 1), [epoch[key] for epoch in h]) for n, h in histories.items() if h and key in h[0]
        }
        if series:
            caption = f"{what} on validation images during training."
            figures[f"training-{key.replace('_', '-')}"] = (_lines(series, list(audits), "Epoch", what), caption)
    curves = {
        name: (
            [point["corrected"] for point in curve],
            [score["value"] for point in curve if (score := point["accuracy"])],
        )
        for name, runs in audits.items()
        if (curve := runs[0]["intervention_curve"]) and curve[0]["accuracy"]
    }
    if curves:
        figure = _lines(curves, list(audits), "Concepts set to their true labels", "Class accuracy")
        figures["intervention-curve"] = (figure, "Correcting concepts helps only a network that listens to them.")
    if concepts := _concept_figure(audits):
        figures["concepts"] = (
            concepts,
            "Each concept among images of one class, beside probes on pixels and on an untrained network.",
        )
    return figures


def free_neuron_figure(concept: str, neuron: FreeNeuron, images: Any) -> Figure:
    """A free neuron's activation by concept, above the images that it favours most."""
    figure = LegibleFigure((7, 4.4), dpi=130, layout="constrained")
    grid = figure.add_gridspec(2, len(neuron["top_images"]), height_ratios=(4, 1))
    axis = figure.add_subplot(grid[0, :])
    keys = ("whislo", "q1", "med", "q3", "whishi")
    boxes = [{"label": _text(n), **dict(zip(keys, values, strict=True))} for n, values in neuron["percentiles"].items()]
    axis.bxp(boxes, showfliers=False, medianprops={"color": STYLES[1]["color"]})
    axis.tick_params(axis="x", labelrotation=35)
    axis.set(
        ylabel="Activation (5th to 95th percentile)",
        title=f"Free neuron {neuron['neuron']}, the best match for {_text(concept)}",
    )
    for column, row in enumerate(neuron["top_images"]):
        axis = figure.add_subplot(grid[1, column])
        axis.imshow(picture(images[row]))
        axis.set_axis_off()
    figure.supxlabel(f"The images on which it is {'highest' if neuron['sign'] > 0 else 'lowest'}", fontsize=10)
    return figure


def occlusion_figure(image: np.ndarray, maps: Mapping[str, tuple[float, np.ndarray]]) -> Figure:
    """The image under each map. `maps` has the score and the occlusion map of each class and concept."""
    aspect = image.shape[0] / image.shape[1]
    width = 2.0 if aspect > 0.5 else 4.0
    figure, axes = panels(len(maps), width, width * aspect + 0.4, columns=5 if aspect > 0.5 else 3)
    for axis, (name, (value, heat)) in zip(axes, maps.items(), strict=True):
        axis.imshow(heat_picture(image, heat, FAINTEST_LOG_ODDS))
        axis.set_title(f"{_text(name)} {value:.0%}", fontsize=9)
        axis.set_axis_off()
    figure.supxlabel("Hiding orange regions lowers the score, and hiding blue ones raises it.", fontsize=9)
    return figure


def budget_figure(audits: Mapping[tuple[Any, ...], Sequence[Audit]], measures: Sequence[Measure]) -> Figure:
    """Each measure against the label budget. `audits` is keyed by (method, architecture, budget)."""
    measures = [m for m in measures if any(m.of(runs) for runs in audits.values())] or measures[:1]
    budgets = sorted({key[2] for key in audits}, key=lambda budget: budget or np.inf)
    series = list(dict.fromkeys(key[:2] for key in audits))
    figure, axes = panels(len(measures), width=3.8)
    for axis, measure in zip(axes, measures, strict=True):
        for index, (line, style) in enumerate(zip(series, cycle(STYLES), strict=False)):
            points = [
                (x, score) for x, budget in enumerate(budgets) if (score := measure.of(audits.get((*line, budget), ())))
            ]
            values = np.array([[score[key] for _, score in points] for key in ("value", "low", "high")])
            label = line[0] if line[1] in (None, "cadnn") else f"{line[0]} ({line[1]})"
            places = [x + 0.04 * (index - len(series) / 2) for x, _ in points]
            axis.errorbar(places, values[0], yerr=np.abs(values[1:] - values[0]), label=label, **style)
        axis.set_xticks(range(len(budgets)), [f"{budget:,}" if budget else "all" for budget in budgets])
        axis.set(title=measure.title, xlabel="Images with concept labels")
        axis.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure
