"""The report: one page that needs no network, with its numbers and figures beside it."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..audit.results import Comparison
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..data.edits.pairs import Editing, Pairs
from ..data.readers.corrections import short_names
from ..explainer.explainer import Explainer
from ..io.files import PathLike, write_json, write_text
from ..logic.justify.explanation import Explanation
from .exhibits import PAIRS_SHOWN
from .figures import audit_figures, free_neuron_figure
from .pictures import data_uri
from .rendering import gallery_html, report_html
from .review import gallery, review

_MOST_FREE_NEURON_FIGURES = 4
_MOST_EDITED = 300


def gallery_page(
    explainer: Explainer,
    images: Any,
    explanations: Sequence[Explanation],
    files: Sequence[Path],
    overrides: Mapping[str, float],
) -> str:
    names = short_names(files)
    texts = [f"{name}\n{explanation}" for name, explanation in zip(names, explanations, strict=True)]
    return gallery_html(gallery(explainer, images, explanations, names, overrides), texts)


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


def _figures(
    folder: Path, results: Comparison, explainers: Mapping[str, Explainer], test: ConceptDataset
) -> list[dict[str, str]]:
    audits = results["methods"]
    histories = {
        name: runs[0].get("history") or explainers[name].settings.get("history", ()) for name, runs in audits.items()
    }
    figures = [_saved(folder, name, *drawn) for name, drawn in audit_figures(audits, histories).items()]
    neurons = [(name, *item) for name, runs in audits.items() for item in runs[0]["free_neurons"].items()]
    for number, (name, concept, finding) in enumerate(neurons[:_MOST_FREE_NEURON_FIGURES], 1):
        figure = free_neuron_figure(concept, finding, test.images)
        figures.append(_saved(folder, f"free-neuron-{number}", figure, f"{name} was never told about {concept}."))
    return figures


def _pairs(
    explainer: Explainer, test: ConceptDataset, edit: Edits, table: PathLike | None, seed: int
) -> Sequence[Pairs]:
    """A few of the pairs that the audit tested with: those that the data redraws, and the user's."""
    as_explained = partial(ConceptDataset.select, classes=explainer.classes, concepts=explainer.concepts)
    data = as_explained(test)
    redrawn = [
        Pairs.of(as_explained(pair[0]), as_explained(pair[1]), column)
        for column, name in enumerate(data.concepts)
        if (pair := test.pairs(name, PAIRS_SHOWN, seed=seed))
    ]
    return [*redrawn, *Editing(data, edit, table).to_test(data.at_most(_MOST_EDITED, seed), seed)]


def _holds(data: ConceptDataset, part: ConceptDataset) -> bool:
    pictures = {hash(np.asarray(data.images[row]).tobytes()) for row in range(len(data))}
    return all(hash(np.asarray(part.images[row]).tobytes()) in pictures for row in range(len(part)))


def write_report(
    folder: Path,
    results: Comparison,
    explainers: Mapping[str, Explainer],
    test: ConceptDataset,
    seconds: Mapping[str, float] | None = None,
    *,
    reviewed: ConceptDataset | None = None,
    edit: Edits = None,
    pairs: PathLike | None = None,
) -> None:
    """Write `results.json`, `report.html` and `figures/`. Times go on the page only, so that results repeat exactly.

    `test` is the images that the audit scored, and `reviewed` those to show, if they differ.
    """
    write_json(folder / "results.json", results)
    shown = dict(zip(results["methods"], _method_names(results["methods"]), strict=True))
    results = {**results, "methods": {shown[name]: runs for name, runs in results["methods"].items()}}
    explainers = {shown[name]: explainers[name] for name in shown}
    seconds = seconds and {shown[name]: seconds[name] for name in shown}
    seed, audits = results["seeds"][0], {name: runs[0] for name, runs in results["methods"].items()}
    paired = {name: _pairs(own, test, edit, pairs, seed) for name, own in explainers.items()}
    reviewed = test if reviewed is None else reviewed
    content = review(audits, explainers, reviewed, paired, seed) | {"holdsScored": _holds(reviewed, test)}
    write_text(
        folder / "report.html", report_html(results, content, _figures(folder, results, explainers, test), seconds)
    )
