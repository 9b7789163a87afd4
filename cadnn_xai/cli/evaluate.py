from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import editing, shared

if TYPE_CHECKING:
    from ..data.sources import Source
    from ..explainer.explainer import Explainer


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
@click.option(
    "--review",
    type=shared.PATH,
    metavar="TABLE",
    help="Images for the report to show in place of the scored ones, such as training images whose labels you check.",
)
@shared.time_limit_option
@shared.source_options("classes", "concepts", "image_shape", "resize", "white_level", "validation", "test")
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
    review: Path | None,
    seed: int,
    force: bool,
    unsafe: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Audit explainers: is each concept decodable, aligned and used?

    Images that they were fitted on are left out. Half of the other rows fit the controls, and half are scored. Of a
    folder with train/ and test/, the first fits the controls and the second is scored.
    """
    from ..data.sources import BUILT_IN
    from ..io.files import check_destination, staged

    if keep_evidence and explainers[1:]:
        raise click.UsageError("--keep-evidence saves one explainer. Evaluate them one by one.")
    if review and not output:
        raise click.UsageError("--review is for the report. Name a folder for it with -o.")
    if output:
        check_destination(output, force)
    # A run that was killed between its two results has left this one.
    kept_earlier = bool(output and keep_evidence and not force and (keep_evidence / "manifest.json").is_file())
    if keep_evidence:
        check_destination(keep_evidence, force or kept_earlier)
    _require_alike([*explainers, *filter(None, [control])], source.data in BUILT_IN)
    data, validation, test = shared.source_for(explainers[0], replace(source, validation=review)).parts()
    loaded = {str(path): shared.load_explainer(path, unsafe) for path in explainers}
    baseline, first = shared.load_explainer(control, unsafe) if control else None, next(iter(loaded))
    earlier = shared.load_explainer(keep_evidence, unsafe) if keep_evidence and kept_earlier else None
    if keep_evidence and earlier and earlier.fingerprint != loaded[first].fingerprint:
        check_destination(keep_evidence, force)
    from ..audit.evaluate import FEWEST_IMAGES, audit_parts, evaluate
    from ..audit.results import Comparison
    from ..explainer.provenance import unfitted
    from ..report.page import write_report
    from ..report.summary import concept_rows, findings, rule_lines, summary_rows

    held_out = test or (None if review else validation)
    train, given = (data, held_out) if held_out else (None, data)
    fresh = unfitted(given, [own.provenance for own in (*loaded.values(), baseline) if own], FEWEST_IMAGES)
    audits = {
        name: [evaluate(e, fresh, train=train, control=baseline, seed=seed, **options)] for name, e in loaded.items()
    }
    for name, (audit,) in audits.items():
        audit["left_out"] = None if audit["left_out"] is None else len(given) - len(fresh)
        loaded[name] = loaded[name].with_evidence(audit)
        verdicts = f"{shared.aligned_rows(concept_rows(audit))}\n" if audit["concepts"] else ""
        shared.emit(as_json, {"explainer": name, **audit}, "\n".join([name, verdicts, *rule_lines(audit), ""]))
    if not as_json:
        click.echo("\n".join([shared.aligned_rows(summary_rows(audits, brief=True)), "", *findings(audits)]))
    if keep_evidence and earlier and _evidence(earlier) != _evidence(loaded[first]):
        check_destination(keep_evidence, force)
    with ExitStack() as results_in_place:  # both are put there at the very end
        if output:
            results: Comparison = {"title": Path(source.data).name, "seeds": [seed], "methods": audits}
            scored, edits = audit_parts(fresh, train, seed)[1], {key: options[key] for key in ("edit", "pairs")}
            draft = results_in_place.enter_context(staged(output, force))
            write_report(draft, results, loaded, scored, reviewed=validation if review else fresh, **edits)
        if keep_evidence:
            loaded[first].save(keep_evidence, force=force or kept_earlier)
    for written in filter(None, (keep_evidence, output and output / "report.html")):
        click.echo(f"Wrote {written}", err=True)


def _evidence(explainer: "Explainer") -> object:
    return explainer.justifier.evidence, explainer.justifier.follow_test


def _require_alike(explainers: Sequence[Path], built_in: bool) -> None:
    from ..manifest import read_manifest

    manifests = list(map(read_manifest, explainers))
    if len({tuple(manifest["image_shape"]) for manifest in manifests}) > 1:
        raise click.UsageError("The explainers take images of different sizes. Evaluate them one by one.")
    if not built_in and len({manifest["resize"] for manifest in manifests}) > 1:
        raise click.UsageError("The explainers resize images in different ways. Evaluate them one by one.")
