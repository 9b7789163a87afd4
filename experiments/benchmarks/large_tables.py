"""Time whole `ontology` and `inspect` processes on tables of many classes and rows, each row with its own PNG."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
from measuring import cadnn_xai, flags, save
from PIL import Image


def write(path: Path, header: list[str], rows: object) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_tables(folder: Path, classes: int, count: int, seed: int) -> dict[str, Path]:
    """Four attributes fix the class. Four more are random, so that nearly every row of the widest table differs."""
    rng = np.random.default_rng(seed)
    codes = rng.choice(10**4, classes, replace=False)
    described = [[f"species {n}", *(f"kind {digit}" for digit in f"{code:04}")] for n, code in enumerate(codes)]
    header = ["species", "wing", "bill", "tail", "crown"]
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    (folder / "images").mkdir()
    rows = []
    for number, species in enumerate(rng.integers(classes, size=count)):
        (folder / f"images/{number}.png").write_bytes(picture.getvalue())
        rows.append([f"images/{number}.png", *described[species], *(f"kind {n}" for n in rng.integers(10, size=4))])
        if number % 100 == 0:  # a stray label
            rows[-1][2] = f"kind {rng.integers(10)}"
    return {
        "classes": write(folder / "classes.csv", header, described),
        "names": write(folder / "names.csv", ["image", "species"], [row[:2] for row in rows]),
        "attributes": write(folder / "attributes.csv", ["image", *header, "pose", "light", "perch", "season"], rows),
    }


if __name__ == "__main__":
    settings = flags(__doc__, classes=1_000, rows=100_000, seed=0)
    with tempfile.TemporaryDirectory() as name:
        tables = write_tables(Path(name), settings.classes, settings.rows, settings.seed)
        defined, learnt, column = Path(name) / "defined.ttl", Path(name) / "learnt.ttl", ("--class-column", "species")
        results = {
            "define": cadnn_xai("ontology", tables["classes"], *column, "-o", defined),
            "check_names": cadnn_xai("inspect", tables["names"], "--ontology", defined),
            "learn": cadnn_xai("ontology", tables["attributes"], *column, "-o", learnt),
            "check_attributes": cadnn_xai("inspect", tables["attributes"], *column, "--ontology", learnt),
        }
    save("benchmark_large_tables", settings, results)
