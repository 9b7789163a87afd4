"""The report: one page that needs no network, with its numbers and figures beside it."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from ..audit.results import Comparison
from ..data.dataset import ConceptDataset
from ..explainer.explainer import Explainer
from ..io.files import write_json, write_text
from ..justify.explanation import STATUSES, percent
from .cards import Card, data_uri, example_cards
from .figures import audit_figures, free_neuron_figure
from .summary import MEASURES, findings, shown, verdict

_MOST_FREE_NEURON_FIGURES = 4


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cadnn_xai.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(shown=shown, verdict=verdict, percent=percent, statuses=STATUSES)
    return environment


def gallery_page(cards: Sequence[Card]) -> str:
    return _templates().get_template("gallery.html").render(title="Explanations", cards=cards)


def _saved(folder: Path, name: str, figure: Figure, caption: str) -> dict[str, str]:
    (folder / "figures").mkdir(exist_ok=True)
    figure.savefig(png := folder / "figures" / f"{name}.png")
    figure.savefig(png.with_suffix(".pdf"), metadata={"CreationDate": None})
    return {"image": data_uri(png.read_bytes()), "caption": caption}


def write_report(
    folder: Path,
    results: Comparison,
    explainers: Mapping[str, Explainer],
    test: ConceptDataset,
    seconds: Mapping[str, float] | None = None,
) -> None:
    """Write `results.json`, `report.html` and `figures/`. Times go on the page only, so that results repeat exactly."""
    audits = results["methods"]
    write_json(folder / "results.json", results)
    histories = {
        name: runs[0].get("history") or explainers[name].settings.get("history", ()) for name, runs in audits.items()
    }
    figures = [_saved(folder, name, *drawn) for name, drawn in audit_figures(audits, histories).items()]
    neurons = [(name, *item) for name, runs in audits.items() for item in runs[0]["free_neurons"].items()]
    for number, (name, concept, finding) in enumerate(neurons[:_MOST_FREE_NEURON_FIGURES], 1):
        figure = free_neuron_figure(concept, finding, test.images)
        figures.append(_saved(folder, f"free-neuron-{number}", figure, f"{name} was never told about {concept}."))
    by_method = [example_cards(name, explainer, test) for name, explainer in explainers.items()]
    page = (
        _templates()
        .get_template("report.html")
        .render(
            title=f"Can these concepts be trusted? An audit on {results['title']}",
            results=results,
            audits=audits,
            findings=findings(audits),
            measures=[measure for measure in MEASURES if any(measure.of(runs) for runs in audits.values())],
            seconds=seconds,
            figures=figures,
            neurons=neurons,
            cards=[found for row in zip_longest(*by_method) for found in row if found],
        )
    )
    write_text(folder / "report.html", page)
