"""The report: one page that needs no network, with its numbers and figures beside it."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from matplotlib.figure import Figure

from ..audit.results import Comparison, Exhibits
from ..io.files import write_json, write_text
from ..io.pictures import data_uri
from .figures import audit_figures, free_neuron_figure
from .rendering import report_html
from .summary import Audits

_MOST_FREE_NEURON_FIGURES = 4


def _method_names(given: Collection[str]) -> list[str]:
    """An explainer that goes by its path is shown by as few of its last folders as tell it from the others."""
    paths = [Path(os.path.abspath(name)).parts for name in given]
    for length in range(1, max(map(len, paths)) + 1):
        if len(set(endings := ["/".join(parts[-length:]) for parts in paths])) == len(paths):
            return endings
    return list(given)  # one folder, spelt in two ways


def _saved(folder: Path, name: str, figure: Figure, caption: str) -> dict[str, str]:
    (folder / "figures").mkdir(exist_ok=True)
    figure.savefig(png := folder / "figures" / f"{name}.png")
    figure.savefig(png.with_suffix(".pdf"), metadata={"CreationDate": None})
    return {"image": data_uri(png.read_bytes()), "caption": caption}


def _figures(folder: Path, audits: Audits, exhibits: Exhibits) -> list[dict[str, str]]:
    histories = dict(zip(audits, exhibits.histories, strict=True))
    figures = [_saved(folder, name, *drawn) for name, drawn in audit_figures(audits, histories).items()]
    neurons = [(name, *item) for name, runs in audits.items() for item in runs[0]["free_neurons"].items()]
    for number, (name, concept, neuron) in enumerate(neurons[:_MOST_FREE_NEURON_FIGURES], 1):
        figure = free_neuron_figure(concept, neuron, exhibits.scored_images)
        figures.append(_saved(folder, f"free-neuron-{number}", figure, f"{name} was never told about {concept}."))
    return figures


def write_report(
    folder: Path, results: Comparison, exhibits: Exhibits, seconds: Mapping[str, float] | None = None
) -> None:
    """Write `results.json`, `report.html` and `figures/`. Times go on the page only, so that results repeat exactly."""
    write_json(folder / "results.json", results)
    write_page(folder, results, exhibits, seconds)


def write_page(
    folder: Path, results: Comparison, exhibits: Exhibits, seconds: Mapping[str, float] | None = None
) -> None:
    shown = dict(zip(results["methods"], _method_names(results["methods"]), strict=True))
    results = {**results, "methods": {shown[name]: runs for name, runs in results["methods"].items()}}
    seconds = seconds and {shown[name]: seconds[name] for name in shown}
    figures = _figures(folder, results["methods"], exhibits)
    write_text(folder / "report.html", report_html(results, exhibits.content, figures, seconds))
