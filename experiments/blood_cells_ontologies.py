"""How well the drafted and the textbook ontology fit the blood cells' published labels. No image is opened.

--folder holds WBCAtt's three tables. The draft sees the training table alone.
"""

import csv
import tempfile
from pathlib import Path

import numpy as np
from common import ROOT, flags, save

import cadnn_xai as cx
from cadnn_xai.logic.entailment import entailed_labels

TEXTBOOK = ROOT / "cadnn_xai/data/builtin/bundled/blood-cells.ttl"


def labels_of(table: Path, classes: list[str], concepts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    holding = [{key if value == "yes" else f"{key}: {value}" for key, value in row.items()} for row in rows]
    return (
        np.array([[row["label"] == name for name in classes] for row in rows], np.float32),
        np.array([[name in true_names for name in concepts] for true_names in holding], np.float32),
    )


if __name__ == "__main__":
    settings = flags(__doc__, folder="data/blood-cells")
    folder = Path(vars(settings).pop("folder"))
    tables = {part: folder / f"pbc_attr_v1_{part}.csv" for part in ("train", "test")}
    with tempfile.TemporaryDirectory() as folder:
        draft = cx.draft_ontology(tables["train"], class_column="label", output=Path(folder) / "draft.ttl")
        ontologies = {"drafted": cx.Ontology(Path(folder) / "draft.ttl"), "textbook": cx.Ontology(TEXTBOOK)}
    classes, concepts, results = draft["classes"], draft["concepts"], {}
    for name, ontology in ontologies.items():
        for part, table in tables.items():
            truth, seen = labels_of(table, classes, concepts)
            entailed = entailed_labels(ontology, concepts, seen, classes)[0]
            consistent = entailed_labels(ontology, [*classes, *concepts], np.hstack([truth, seen]), [])[1]
            results.setdefault(name, {})[part] = {
                "rows": len(truth),
                "follows": int(((entailed[truth == 1] == 1) & consistent).sum()),
                "broken": int((~consistent).sum()),
            }
    save("blood_cells_ontologies", settings, results)
