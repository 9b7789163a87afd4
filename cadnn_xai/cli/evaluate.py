from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.opening import load_explainer, source_for
from .shared.printing import aligned_rows, class_table, emit, exit_if_as_bad
from .shared.values import PATH

if TYPE_CHECKING:
    from ..audit.results import Audit
    from ..data.sources import Source
    from ..explainer.explainer import Explainer


@click.command(
    "evaluate",
    cls=Verb,
    first=["--data", "--output", "--class-column", "--edit"],
    example="explainer --data test.csv --class-column species -o review",
)
@click.argument("explainers", nargs=-1, required=True, type=PATH, metavar="EXPLAINER...")
@data_flags.data
@flags.output("Also write report.html, results.json and figures there.", required=False)
@click.option(
    "--control",
    type=PATH,
    metavar="EXPLAINER",
    help="A CADNN with --concept-weight 0, to compare free neurons with.",
)
@flags.reading()
@flags.edits
@click.option(
    "--keep-evidence",
    type=PATH,
    metavar="DIR",
    help="Save a copy of the explainer there, whose explanations carry what the audit found.",
)
@click.option(
    "--show",
    type=PATH,
    metavar="TABLE",
    help="Images for the report to show in place of the scored ones, such as training images whose labels you check.",
)
@flags.time_limit
@data_flags.source("classes", "concepts", "image_shape", "resize", "white_level", "validation", "test")
@flags.fail_on
@flags.seed
@flags.force
@flags.unsafe
@flags.json
def command(
    explainers: tuple[Path, ...],
    source: "Source",
    output: Path | None,
    control: Path | None,
    keep_evidence: Path | None,
    show: Path | None,
    fail_on: str | None,
    seed: int,
    force: bool,
    unsafe: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Audit explainers: can their explanations be trusted?

    Images that they were fitted on are left out. Half of the other rows fit the controls, and half are scored. Of a
    folder with train/ and test/, the first fits the controls and the second is scored.
    """
    from ..data.sources import BUILT_IN
    from ..io.files import check_destination, staged

    if keep_evidence and explainers[1:]:
        raise click.UsageError("--keep-evidence saves one explainer. Evaluate them one by one.")
    if show and not output:
        raise click.UsageError("--show is for the report. Name a folder for it with -o.")
    if output:
        check_destination(output, force)
    # A run that was killed between its two results has left this one.
    kept_earlier = bool(output and keep_evidence and not force and (keep_evidence / "manifest.json").is_file())
    if keep_evidence:
        check_destination(keep_evidence, force or kept_earlier)
    _require_alike([*explainers, *filter(None, [control])], source.data in BUILT_IN)
    data, validation, test = source_for(explainers[0], replace(source, validation=show)).parts()
    loaded = {str(path): load_explainer(path, unsafe) for path in explainers}
    baseline, first = load_explainer(control, unsafe) if control else None, next(iter(loaded))
    earlier = load_explainer(keep_evidence, unsafe) if keep_evidence and kept_earlier else None
    if keep_evidence and earlier and earlier.fingerprint != loaded[first].fingerprint:
        check_destination(keep_evidence, force)
    from ..audit.evaluate import audit_of, subject_of
    from ..audit.exhibits.content import choose_exhibits
    from ..audit.results import Comparison
    from ..report.page import write_report
    from ..report.summary import class_rows, headlines, summary_rows

    held_out = test or (None if show else validation)
    train, given = (data, held_out) if held_out else (None, data)
    provenances = [fitted.provenance for fitted in (*loaded.values(), baseline) if fitted]
    audits = {}
    for name, explainer in loaded.items():  # all score the same images, so any `subject` has those
        subject = subject_of(explainer, given, train, control=baseline, also_fitted=provenances, seed=seed, **options)
        audits[name] = [audit_of(subject)]
    for name, (audit,) in audits.items():
        loaded[name] = loaded[name].with_evidence(audit)
        emit(as_json, {"explainer": name, **audit}, _described(name, audit))
    if not as_json:
        tables = [*class_table(class_rows(audits)), aligned_rows(summary_rows(audits))]
        click.echo("\n".join([*tables, "", *headlines(audits)]))
    if keep_evidence and earlier and _evidence(earlier) != _evidence(loaded[first]):
        check_destination(keep_evidence, force)
    with ExitStack() as results_in_place:  # both are put there at the very end
        if output:
            results: Comparison = {"title": Path(source.data).name, "seeds": [seed], "methods": audits}
            scored, edits = subject.scored.data, {key: options[key] for key in ("edit", "pairs")}
            draft = results_in_place.enter_context(staged(output, force))
            browsed = validation if show else given.subset(subject.held_out.rows)
            shown: dict[str, Any] = {"browsed": browsed, "to_label_from": validation if show else train or given}
            exhibits = choose_exhibits(results, loaded, scored, given=given, train=train, **shown, **edits)
            write_report(draft, results, exhibits)
        if keep_evidence:
            loaded[first].save(keep_evidence, force=force or kept_earlier)
    for written in filter(None, (keep_evidence, output and output / "report.html")):
        click.echo(f"Wrote {written}", err=True)
    exit_if_as_bad([finding for (audit,) in audits.values() for finding in audit["findings"]], fail_on)


def _described(name: str, audit: "Audit") -> str:
    from ..report.answer import answer_lines
    from ..report.summary import concept_rows, rule_lines

    verdicts = [aligned_rows(concept_rows(audit))] if audit["concepts"] else []
    blocks = ([name, *answer_lines(audit)], verdicts, rule_lines(audit))
    return "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"


def _evidence(explainer: "Explainer") -> object:
    return explainer.justifier.evidence, explainer.justifier.follow_test


def _require_alike(explainers: Sequence[Path], built_in: bool) -> None:
    from ..manifest import read_manifest

    manifests = list(map(read_manifest, explainers))
    if len({tuple(manifest["image_shape"]) for manifest in manifests}) > 1:
        raise click.UsageError("The explainers take images of different sizes. Evaluate them one by one.")
    if not built_in and len({manifest["resize"] for manifest in manifests}) > 1:
        raise click.UsageError("The explainers resize images in different ways. Evaluate them one by one.")
