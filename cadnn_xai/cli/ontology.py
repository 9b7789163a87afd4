from pathlib import Path
from typing import Any

import click

from .shared import data_flags, flags
from .shared.help import Section, Verb, flag
from .shared.printing import aligned_rows, emit
from .shared.values import PATH, names

_MOST_SHOWN = 60


@click.command(
    "ontology",
    cls=Verb,
    first=["--class-column", "--output", "--ignore"],
    example="labels.csv --class-column species -o birds.ttl",
)
@click.argument("table", type=PATH)
@data_flags.class_column(required=True)
@flags.output("The Turtle file to write.", metavar="FILE.ttl")
@click.option("--keep", callback=names, metavar="A,B", help="Columns to use, though they seem to restate the class.")
@click.option("--rules/--no-rules", default=True, help="Learn rules, or draft the names alone.")
@data_flags.of_source("ignore", "group", "minus_one", "means_none", "corrections")
@flag(Section.LABELS, "--images", type=PATH, metavar="DIR", help="For --corrections, where the table's paths start.")
@flags.force
@flags.json
def command(table: Path, keep: list[str] | None, as_json: bool, **options: Any) -> None:
    """Draft an ontology from a table, without opening any image.

    A row for each class gives definitions. Labelled images give a few short rules or a checklist for each class: give
    the training table alone.
    """
    from ..drafting.draft import draft_ontology
    from ..drafting.shown import in_words, rule_rows, signs_in_words

    draft = draft_ontology(table, keep=keep or (), **options)
    notes = list(dict.fromkeys(signs_in_words(name, c["conditions"]) for name, c in draft["checklists"].items()))
    if draft["rules"]:
        rows = rule_rows(draft["rules"])
        outcome = (
            f"The rules give the right class for {draft['covered']:,} of {draft['rows']:,} labelled rows "
            f"({draft['covered'] / draft['rows']:.1%}), and {draft['broken']:,} rows break one. "
            "They are learnt from data, so check them."
        )
    else:
        rows = [["Class", "Set apart by"]]
        rows += [[name, in_words(by)] for name, by in draft["distinctive"].items()]
        outcome = (
            f"{len(rows) - 1:,} classes have a definition, which the file gives in full."
            if rows[1:]
            else "It has no rules."
        )
    lines = [
        *([aligned_rows(rows[: _MOST_SHOWN + 1])] if rows[1:] else []),
        *([f"... and {len(rows) - 1 - _MOST_SHOWN:,} more"] if rows[_MOST_SHOWN + 1 :] else []),
        *notes[:_MOST_SHOWN],
        "",
        f"{len(draft['classes']):,} classes and {len(draft['concepts']):,} concepts, with {len(draft['groups']):,} "
        "exclusive groups.",
        outcome,
        *(
            f"{heading!r} restates the class: {len(kinds):,} of its values became subclasses."
            for heading, kinds in draft["restating"].items()
        ),
        f"Wrote {draft['output']}",
    ]
    if options["rules"]:
        lines.append(f"Next: read it, then run `cadnn-xai map`, `graft` or `train` with --ontology {draft['output']}")
    emit(as_json, {key: value for key, value in draft.items() if key != "turtle"}, "\n".join(lines))
