import csv

import pytest

import cadnn_xai as cx
from cadnn_xai.drafting.draft import draft_ontology


@pytest.fixture
def drafted(tmp_path):
    def call(rows, **options):
        with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(row.split(",") if isinstance(row, str) else row for row in rows)
        options = {"class_column": "class", "output": tmp_path / "o.ttl", "force": True, **options}
        return draft_ontology(tmp_path / "t.csv", **options), cx.Ontology(tmp_path / "o.ttl")

    return call
