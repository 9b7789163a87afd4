"""Each parser of ours, on damaged copies of a good file: it reads the file or raises InputError, and nothing else."""

import contextlib
import csv
import io
import os
import zipfile

import openpyxl
import pytest
from helpers import DOCUMENTS
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import cadnn_xai as cx
from cadnn_xai.cli.shared import names, truth_values
from cadnn_xai.io.tables import read_table
from cadnn_xai.justify.cases import read_cases, read_observations
from cadnn_xai.study.grid import read_grid

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
fuzz = settings(
    max_examples=int(os.environ.get("CADNN_XAI_FUZZ_EXAMPLES", 60)),
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
PIECES = [*(bytes([byte]) for byte in b"\0\r\n\t\"',;:=<>()[]{}#&%\\-./ "), b"\xff", b"null", b"1e999", b"9" * 5_000]


@st.composite
def damaged(draw, good):
    data = good
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.sampled_from(range(len(data) + 1)))
        piece = draw(st.sampled_from(PIECES) | st.binary(max_size=3))
        data = data[:start] + piece + data[start + draw(st.sampled_from([0, 0, 1, 3, 12, 10**6])) :]
    return data


@contextlib.contextmanager
def read_or_refused(folder, data):
    (path := folder / "input").write_bytes(data)
    try:
        yield path
    except cx.InputError as error:
        assert str(path) in str(error)


@fuzz
@given(damaged(b'Title\nimage;WarTrain;"has some LongWagon"\na.png;1;0,5\nb.png;no;90%\n'))
def test_tables(trains_ontology, tmp_path, data):
    with read_or_refused(tmp_path, data) as path:
        for _, observations in read_observations(path, trains_ontology, "TypeA", ())[1]:
            assert all(value is None or 0 <= value <= 1 for value in observations.values())


def test_a_damaged_workbook_is_refused_or_read_whole(tmp_path):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (rows := [["image", "label"], ["a.png", "1"], ["b.png", "0"]]):
        book.active.append(row)
    book.save(file)
    good, archive = file.getvalue(), zipfile.ZipFile(file)
    for place in range(4, len(good), 53):
        with read_or_refused(tmp_path, good[:place] + b"\xff" + good[place + 1 :]) as path:
            assert [cells for _, cells in read_table(path, "image".__eq__).rows] == rows[1:]
    with zipfile.ZipFile(tmp_path / "understated.xlsx", "w") as understated:
        for name in archive.namelist():
            understated.writestr(name, archive.read(name).replace(b'ref="A1:B3"', b'ref="A1:B2"'))
    assert len(read_table(tmp_path / "understated.xlsx", "image".__eq__).rows) == 2


CELL = st.text("ab ,;\t|\"'\n", max_size=6).map(lambda text: f"x{text}x")


@fuzz
@given(st.lists(st.lists(CELL, min_size=2, max_size=2), min_size=1), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(tmp_path, rows, separator):
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["image", "label"], *rows])
    table = read_table(tmp_path / "t.csv", {"image", "label"}.__contains__)
    assert [cells for _, cells in table.rows] == rows


@fuzz
@given(damaged(b'{"observations": {"WarTrain": true, "LongTrain": 0.25, "EmptyTrain": null}, "target": "TypeA"}\n'))
@example(data=b"9" * 5_000)
def test_cases(trains_ontology, tmp_path, data):
    with read_or_refused(tmp_path, data) as path:
        for target, observations in read_cases(path, trains_ontology):
            assert trains_ontology.justify(target, observations).complete


@fuzz
@given(st.one_of([damaged(text.encode()) for text in DOCUMENTS.values()]))
def test_ontologies(tmp_path, data):
    with read_or_refused(tmp_path, data) as path:
        assert all(isinstance(name, str) for name in cx.Ontology(path).classes)


@fuzz
@given(
    damaged(b'methods = ["cadnn"]\nlabel_budgets = [50, "all"]\nseeds = [0]\naliases = {A = "B"}\ndata = "t.csv"')
    | damaged(b'{"epochs": 2, "image_shape": [8, 8], "architectures": ["deep"], "resize": "crop"}')
)
def test_sweep_configs(tmp_path, data):
    with read_or_refused(tmp_path, data) as path:
        assert read_grid(path).trials


@fuzz
@given(st.text("ab ,'()[]{}=<>%.01not", max_size=20))
def test_lists_in_flags_lose_only_commas_and_spaces(text):
    def letters(text):
        return text.replace(",", "").replace(" ", "")

    assert letters("".join(names(None, None, text))) == letters(text)
    with contextlib.suppress(cx.InputError):
        assert all(value is None or 0 <= value <= 1 for value in truth_values([text], "--observe").values())
