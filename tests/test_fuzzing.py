"""Each parser of ours, on damaged copies of a good file: it reads the file or raises InputError, and nothing else."""

import bz2
import contextlib
import csv
import gzip
import io
import lzma
import pickle
import zipfile

import openpyxl
import pytest
from fuzzing import EXAMPLES, capped, fuzz, fuzz_bytes
from helpers import DOCUMENTS, ROOT, functional
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cadnn_xai as cx
from cadnn_xai.cli.shared.values import names, truth_values
from cadnn_xai.io.tables import read_table
from cadnn_xai.logic.justify.cases import read_cases, read_observations
from cadnn_xai.study.grid import read_grid

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
SEEDS = ROOT / "tests/logic/fuzz_seeds"  # each uses most of its syntax
many_examples = settings(max_examples=EXAMPLES, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    ("read_damaged", "failure"),
    [(lambda: {}["key"], KeyError), (lambda: cx.make_trains(0), AssertionError)],
    ids=["another error", "a refusal that names no file"],
)
def test_the_fuzz_catches_a_bad_parser(tmp_path, read_damaged, failure):
    with pytest.raises(failure):
        fuzz(lambda path: path.read_bytes() == b"good" or read_damaged(), tmp_path / "input", b"good")


def test_the_caps_stop_a_parser_that_never_ends():
    with pytest.raises(pytest.fail.Exception, match=r"0\.05 s"), capped(seconds=0.05):
        while True:
            pass
    hoard = []
    with pytest.raises(pytest.fail.Exception, match="10 MB"), capped(most_bytes=10 << 20):
        while len(hoard) < 2_000:
            hoard.append(b"x" * (1 << 20))


def test_tables(trains_ontology, tmp_path):
    def read(path):
        for _, observations in read_observations(path, trains_ontology, "TypeA", ())[1]:
            assert all(value is None or 0 <= value <= 1 for value in observations.values())

    fuzz(read, tmp_path / "input", b'Title\nimage;WarTrain;"has some LongWagon"\na.png;1;0,5\nb.png;no;90%\n')


def test_a_damaged_workbook_is_refused_or_read_whole(tmp_path):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (rows := [["image", "label"], ["a.png", "1"], ["b.png", "0"]]):
        book.active.append(row)
    book.save(file)
    good, archive = file.getvalue(), zipfile.ZipFile(file)
    for place in range(4, len(good), 53):
        (path := tmp_path / "input").write_bytes(good[:place] + b"\xff" + good[place + 1 :])
        try:
            assert [cells for _, cells in read_table(path, "image".__eq__).rows] == rows[1:]
        except cx.InputError as error:
            assert str(path) in str(error)
    with zipfile.ZipFile(tmp_path / "understated.xlsx", "w") as understated:
        for name in archive.namelist():
            understated.writestr(name, archive.read(name).replace(b'ref="A1:B3"', b'ref="A1:B2"'))
    assert len(read_table(tmp_path / "understated.xlsx", "image".__eq__).rows) == 2


CELL = st.text("ab ,;\t|\"'\n", max_size=6).map(lambda text: f"x{text}x")


@many_examples
@given(st.lists(st.lists(CELL, min_size=2, max_size=2), min_size=1), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(tmp_path, rows, separator):
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["image", "label"], *rows])
    table = read_table(tmp_path / "t.csv", {"image", "label"}.__contains__)
    assert [cells for _, cells in table.rows] == rows


def test_cases(trains_ontology, tmp_path):
    def read(path):
        for target, observations in read_cases(path, trains_ontology):
            assert trains_ontology.justify(target, observations).complete

    good = b'{"observations": {"WarTrain": true, "LongTrain": 0.25, "EmptyTrain": null}, "target": "TypeA"}\n'
    fuzz(read, path := tmp_path / "input", good)
    path.write_bytes(b"9" * 5_000)
    with pytest.raises(cx.InputError, match="input"):
        read(path)


@pytest.mark.parametrize("seed", sorted(SEEDS.iterdir()), ids=lambda seed: seed.name)
def test_ontologies(tmp_path, seed):
    def read(path):
        ontology = cx.Ontology(path)
        assert pickle.loads(pickle.dumps(ontology)).axiom_texts() == ontology.axiom_texts()  # as it would be saved

    fuzz(read, tmp_path / "input", seed.read_bytes())


def test_compressed_ontologies(tmp_path):
    text = DOCUMENTS["turtle"].encode()
    fuzz(cx.Ontology, tmp_path / "input", gzip.compress(text, mtime=0), bz2.compress(text), lzma.compress(text))


def test_catalogs(tmp_path):
    (tmp_path / "main.ofn").write_text(functional("Import(<urn:base>)"))
    (tmp_path / "a b.ttl").write_text(DOCUMENTS["turtle"], encoding="utf-8")
    good = b'<catalog xmlns="urn:oasis">\n<group>\n<uri name="urn:base" uri="a%20b.ttl"/>\n</group>\n</catalog>'
    fuzz(lambda _: cx.Ontology(tmp_path / "main.ofn"), tmp_path / "catalog-v001.xml", good, naming=tmp_path)


def test_expressions():
    ontology = cx.Ontology(SEEDS / "functional.ofn", aliases={"Either": "A or B"})

    def read(data):
        expression = ontology.expression(data.decode(errors="replace"))
        assert ontology.expression(ontology.render(expression)).source == expression.source

    fuzz_bytes(
        read,
        b"( A or not 'big leaf' ) and r some ( Either that inverse ( s ) only { i , j } )",
        b"r min 2 A and s max 1 or r value i or s Self",
        b'p some integer [ >= 1 , < 5 ] or p value "x"@en or p only ( { 1.5f , "2"^^xsd:int } or not string )',
    )


def test_sweep_configs(tmp_path):
    def read(path):
        assert read_grid(path).trials

    toml = b'methods = ["cadnn"]\nlabel_budgets = [50, "all"]\nseeds = [0]\naliases = {A = "B"}\ndata = "t.csv"'
    json = b'{"epochs": 2, "image_shape": [8, 8], "architectures": ["deep"], "resize": "crop"}'
    fuzz(read, tmp_path / "input", toml, json)


@many_examples
@given(st.text("ab ,'()[]{}=<>%.01not", max_size=20))
def test_lists_in_flags_lose_only_commas_and_spaces(text):
    def letters(text):
        return text.replace(",", "").replace(" ", "")

    assert letters("".join(names(None, None, text))) == letters(text)
    with contextlib.suppress(cx.InputError):
        assert all(value is None or 0 <= value <= 1 for value in truth_values([text], "--observe").values())
