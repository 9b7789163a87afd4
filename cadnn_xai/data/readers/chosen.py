"""What the files of `discover` need of the reader: which rows it chose, and that its scores are no labels."""

import re
from dataclasses import replace

from ...errors import InputError
from ...io.tables import Table
from ...io.written_tables import unguarded
from .cells import folded, is_blank

CHOSEN_BY = "chosen_by"
_SCORE = re.compile(r"pattern \d+ score")


def score_heading(number: int) -> str:
    return f"pattern_{number}_score"


def require_no_scores(table: Table) -> None:
    if scores := [heading for heading in table.headings if _SCORE.fullmatch(folded(heading))]:
        raise InputError(
            f"{table.path}: {scores[0]!r} holds the network's scores for a pattern, which are no labels. Name the "
            "patterns in the report.html that `discover` wrote, label the images there, and give the labels.csv that "
            "you download from it."
        )


def gathered_chosen(table: Table, is_guarded: bool = False) -> tuple[Table, frozenset[int]]:
    """The table without the column that marks the images that were picked for labelling, and the lines of those.

    That column also shows that a report wrote the table, whose text `is_guarded` from spreadsheets.
    """
    lines = frozenset[int]()
    if heading := next((h for h in table.headings if folded(h) == folded(CHOSEN_BY)), None):
        marks = zip(table.rows, table.column(heading), strict=True)
        lines, table = frozenset(line for (line, _), cell in marks if not is_blank(cell)), table.without([heading])
    if heading or is_guarded:
        rows = [(line, list(map(unguarded, cells))) for line, cells in table.rows]
        table = replace(table, headings=list(map(unguarded, table.headings)), rows=rows)
    return table, lines
