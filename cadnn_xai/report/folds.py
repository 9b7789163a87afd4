"""A cross-validation's tables, for the terminal and for its page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from ..audit.findings import NOTE
from ..audit.fold_results import CrossValidated, CrossValidation, FoldResult
from ..drafting.shown import rule_rows, signs_in_words
from ..estimates import Estimate
from ..io.files import write_text
from .answer import QUESTION, answer, other_seeds
from .rendering import page_html
from .summary import BY_KEY, Audits, class_rows, measured, verdict, with_range

FIRST_FOLD = "first-fold"
Rows = list[list[str]]


class TitledTable(NamedTuple):
    title: str
    note: str
    rows: Rows


def _signed(gap: Estimate | None, scale: int, digits: int) -> str:
    if gap is None:
        return "n/a"
    value, low, high = (f"{scale * end:+.{digits}f}" for end in (gap["value"], gap["low"], gap["high"]))
    return f"{value} ({low} to {high}){' *' * (gap['low'] > 0 or gap['high'] < 0)}"


def _gap_rows(folds: CrossValidation) -> Rows:
    rows = [
        [
            gap["first"],
            gap["second"],
            _signed(gap["class_accuracy"], 100, 1),
            _signed(gap["auc"], 1, 3),
            _signed(gap["justified"], 100, 1),
        ]
        for gap in folds["differences"]
    ]
    return [["This", "less this", "Class accuracy", "AUC", "Justified"], *rows]


def _measure_rows(audits: Audits, brief: bool) -> Rows:
    measures = measured(audits, brief)
    return [["", *audits], *([m.title, *(with_range(m, runs) for runs in audits.values())] for m in measures)]


def overview(results: CrossValidated) -> str:
    folds, seeds = results["cross_validation"], len(results["seeds"])
    images, drafted = next(iter(results["methods"].values()))[0]["images"], folds["folds"][0]["rules"] is not None
    return " ".join(
        [
            f"{images:,} images in {folds['count']} folds.",
            f"Each was scored by networks{' and rules' * drafted} that never saw it.",
            *[f"Figures are means over {seeds} seeds."] * (seeds > 1),
            *(
                f"Each fold chose a threshold on its validation images, to find {100 * share:g}% of {name}."
                for name, share in folds["sensitivity"].items()
            ),
            "The 95% intervals are over images, and leave out how much another training set would change things.",
        ]
    )


def tables(results: CrossValidated, brief: bool) -> list[TitledTable]:
    audits, folds = results["methods"], results["cross_validation"]
    controls = cast(Audits, folds["controls"])
    accuracies = [[name, with_range(BY_KEY["class_accuracy"], runs)] for name, runs in controls.items()]
    return [
        TitledTable("Methods", "", _measure_rows(audits, brief)),
        TitledTable(
            "Controls", "These are given the concepts' labels, and see no image.", [["", "Class accuracy"], *accuracies]
        ),
        TitledTable("Class by class", "Each class against all the others.", class_rows({**audits, **controls})),
        TitledTable(
            "Differences on the same images",
            "Shares are in points. A star marks an interval that leaves out 0, as one in twenty does by chance.",
            _gap_rows(folds),
        ),
    ]


def _concept_rows(audits: Audits) -> Rows:
    def cell(reading: Any) -> str:
        if not (area := reading["auc_within_class"]):
            return verdict(reading)
        best = max(control["auc_within_class"]["value"] for control in reading["controls"].values())
        return f"{area['value']:.2f} against {best:.2f}: {reading['verdict'] or 'cannot tell'}"

    firsts = [runs[0]["concepts"] for runs in audits.values()]
    return [
        ["Concept", *audits],
        *([name, *(cell(first[name]["decodable"]) for first in firsts)] for name in firsts[0]),
    ]


def _drafts(folds: Sequence[FoldResult]) -> list[TitledTable]:
    return [
        TitledTable(
            f"Seed {fold['seed']}, fold {fold['fold']}",
            " ".join(
                dict.fromkeys(f"{signs_in_words(n, c['conditions'])}." for n, c in (fold["checklists"] or {}).items())
            ),
            rule_rows(fold["rules"]),
        )
        for fold in folds
        if fold["rules"] is not None
    ]


def write_folds_page(folder: Path, results: CrossValidated) -> None:
    audits, folds = results["methods"], results["cross_validation"]
    note = "AUC among images of one class, against the best control: pixels or an untrained network. First seed."
    page = page_html(
        "folds.html",
        f"Cross-validation of {results['title']}",
        {},
        overview=overview(results),
        question=QUESTION,
        answer=answer({name: runs[0]["trust"] for name, runs in audits.items()}),
        other_seeds=other_seeds(audits),
        faults={name: [f for f in runs[0]["findings"] if f["level"] != NOTE] for name, runs in audits.items()},
        tables=[*tables(results, brief=False), TitledTable("Can each concept be read?", note, _concept_rows(audits))],
        drafts=_drafts(folds["folds"]),
        first_fold=FIRST_FOLD if folds["is_audited"] else None,
    )
    write_text(folder / "report.html", page)
