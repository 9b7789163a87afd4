from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import editing, shared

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
@click.option(
    "--reading",
    type=click.Choice(["threshold", "joint"]),
    help="By default as each explainer was saved. threshold also lists every justification, as the mapping paper does.",
)
@editing.options
@click.option(
    "--keep-evidence",
    type=shared.PATH,
    metavar="DIR",
    help="Save a copy of the explainer there, whose explanations carry what the audit found.",
)
@shared.time_limit_option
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
    keep_evidence: Path | None,
    seed: int,
    force: bool,
    unsafe: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Audit explainers: is each concept decodable, aligned and used?

    Give images that they were not trained on. Half of a table's rows fit the controls, and the other half are scored.
    """
    from ..data.sources import BUILT_IN
    from ..io.files import check_destination, staged

    if keep_evidence and explainers[1:]:
        raise click.UsageError("--keep-evidence saves one explainer. Evaluate them one by one.")
    for folder in filter(None, (output, keep_evidence)):
        check_destination(folder, force)
    loaded = {str(path): shared.load_explainer(path, unsafe) for path in explainers}
    baseline = shared.load_explainer(control, unsafe) if control else None
    from ..audit.evaluate import audit_parts, evaluate
    from ..audit.results import Comparison
    from ..report.page import write_report
    from ..report.summary import concept_rows, findings, rule_lines, summary_rows

    first = next(iter(loaded.values()))
    together = [*loaded.values(), baseline or first]
    if any(explainer.image_shape != first.image_shape for explainer in together):
        raise click.UsageError("The explainers take images of different sizes. Evaluate them one by one.")
    if source.data not in BUILT_IN and any(explainer.resize != first.resize for explainer in together):
        raise click.UsageError("The explainers resize images in different ways. Evaluate them one by one.")
    data, _, test = shared.source_for(first, source).parts()
    train, test = (None, data) if test is None else (data, test)
    audits = {
        name: [evaluate(e, test, train=train, control=baseline, seed=seed, **options)] for name, e in loaded.items()
    }
    for name, (audit,) in audits.items():
        verdicts = f"{shared.aligned_rows(concept_rows(audit))}\n" if audit["concepts"] else ""
        shared.emit(as_json, {"explainer": name, **audit}, "\n".join([name, verdicts, *rule_lines(audit), ""]))
    if not as_json:
        click.echo("\n".join([shared.aligned_rows(summary_rows(audits, brief=True)), "", *findings(audits)]))
    if keep_evidence:
        first.with_evidence(audits[str(explainers[0])][0]).save(keep_evidence, force=force)
        click.echo(f"Wrote {keep_evidence}", err=True)
    if output:
        with staged(output, force) as draft:
            results: Comparison = {"title": Path(source.data).name, "seeds": [seed], "methods": audits}
            scored, edits = audit_parts(test, train, seed)[1], {key: options[key] for key in ("edit", "pairs")}
            write_report(draft, results, loaded, scored, reviewed=test, **edits)
        click.echo(f"Wrote {output / 'report.html'}", err=True)
