import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import shared

if TYPE_CHECKING:
    from ..data.sources import Source


@click.command("evaluate")
@click.argument("explainers", nargs=-1, required=True, type=shared.PATH, metavar="EXPLAINER...")
@shared.data_option
@click.option(
    "-o", "--output", type=shared.PATH, metavar="DIR", help="Also write report.html, results.json and figures there."
)
@click.option(
    "--control",
    type=shared.PATH,
    metavar="EXPLAINER",
    help="A CADNN with --concept-weight 0, to compare free neurons with.",
)
@shared.source_options("classes", "concepts", "image_shape", "resize", "validation", "test")
@shared.seed_option
@shared.force_option
@shared.unsafe_option
@shared.json_option
def command(
    explainers: tuple[Path, ...],
    source: "Source",
    output: Path | None,
    control: Path | None,
    seed: int,
    force: bool,
    unsafe: bool,
    as_json: bool,
) -> None:
    """Audit explainers: is each concept decodable, aligned and used?

    Give images that they were not trained on. Half of a table's rows fit the controls, and the other half are scored.
    """
    from ..data.sources import BUILT_IN
    from ..io.files import check_destination, staged

    if output:
        check_destination(output, force)
    loaded = {str(path): shared.load_explainer(path, unsafe) for path in explainers}
    baseline = shared.load_explainer(control, unsafe) if control else None
    from ..audit.evaluate import audit_parts, evaluate
    from ..audit.results import Comparison
    from ..report.page import write_report
    from ..report.summary import concept_rows, findings, summary_rows

    first = next(iter(loaded.values()))
    together = [*loaded.values(), baseline or first]
    if any(explainer.image_shape != first.image_shape for explainer in together):
        raise click.UsageError("The explainers take images of different sizes. Evaluate them one by one.")
    source = dataclasses.replace(source, image_shape=first.image_shape)
    if source.data not in BUILT_IN:
        if any(explainer.resize != first.resize for explainer in together):
            raise click.UsageError("The explainers resize images in different ways. Evaluate them one by one.")
        ontology = source.ontology or (None if source.aliases else first.ontology)
        aliases = first.ontology.aliases | dict(source.aliases)
        source = dataclasses.replace(
            source, ontology=ontology, aliases=aliases, resize=first.resize, classes=first.classes
        )
    data, _, test = source.parts()
    train, test = (None, data) if test is None else (data, test)
    audits = {name: [evaluate(e, test, train=train, control=baseline, seed=seed)] for name, e in loaded.items()}
    for name, (audit,) in audits.items():
        verdicts = f"{shared.aligned_rows(concept_rows(audit))}\n" if audit["concepts"] else ""
        shared.emit(as_json, {"explainer": name, **audit}, f"{name}\n{verdicts}")
    if not as_json:
        click.echo("\n".join([shared.aligned_rows(summary_rows(audits, brief=True)), "", *findings(audits)]))
    if output:
        with staged(output, force) as draft:
            results: Comparison = {"title": Path(source.data).name, "seeds": [seed], "methods": audits}
            write_report(draft, results, loaded, audit_parts(test, train, seed)[1])
        click.echo(f"Wrote {output / 'report.html'}", err=True)
