"""The tables of docs/tables.md and docs/drafting.md."""

from common import load

from .rows import Rows, table


@table
def blood_cells_ontologies() -> Rows:
    rows: Rows = [
        [name, part, f"{own['rows']:,}", *(f"{own[key] / own['rows']:.1%}" for key in ("follows", "broken"))]
        for name, parts in load("blood_cells_ontologies").items()
        for part, own in parts.items()
    ]
    return [["Ontology", "Split", "Rows", "The class follows from the attributes", "Rows that break it"], *rows]


@table
def large_tables() -> Rows:
    found = load("benchmark_large_tables")
    titles = {
        "define": "`ontology`, from a row for each class",
        "check_names": "`inspect`, with a column of class names",
        "learn": "`ontology`, from the rows with eight categorical attributes",
        "check_attributes": "`inspect`, with the class and those attributes",
    }
    rows = [
        [title, f"{found[key]['cpu_seconds']:.1f}", f"{found[key]['megabytes']:,}"] for key, title in titles.items()
    ]
    return [["Whole process", "CPU seconds", "Peak MB"], *rows]
