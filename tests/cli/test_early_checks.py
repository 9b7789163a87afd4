"""Bad input is refused before TensorFlow, which takes seconds, has started."""

import json
import struct
import zlib

import h5py
import pytest
from helpers import LAMPS, ROOT, lamps, ontology_of, python

from cadnn_xai.data.builtin.writing import write_dataset

SAVED = ROOT / "tests/promises/format-2/post-hoc"
RUN = """
import contextlib, sys
from cadnn_xai.cli import run
with contextlib.redirect_stderr(sys.stdout):
    print(run(sys.argv[1:]), "tensorflow" in sys.modules)
"""


def claim_to_be_huge(png):
    content = png.read_bytes()
    header = b"IHDR" + struct.pack(">II", 12_000, 12_000) + content[24:29]
    png.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


@pytest.mark.parametrize(
    "command",
    [
        ("explain", SAVED, "images"),
        ("evaluate", SAVED, "--data", "labels.csv"),
        ("shortcuts", SAVED, "--data", "labels.csv"),
        ("map", SAVED / "classifier.keras", "--data", "labels.csv", "--classes", "Alarm", "-o", "out"),
        ("check", "model.h5", "--data", "labels.csv", "--class-column", "Alarm"),
    ],
    ids=lambda command: command[0],
)
def test_an_image_past_the_limit(command, tmp_path):
    write_dataset(lamps(ontology_of(tmp_path, LAMPS), 20), tmp_path)
    with h5py.File(tmp_path / "model.h5", "w") as file:
        file.attrs["model_config"] = json.dumps({"batch_input_shape": [None, 8, 8, 3]})
    claim_to_be_huge(huge := sorted((tmp_path / "images").iterdir())[7])
    if command[0] in ("evaluate", "shortcuts"):
        command = (*command, "--ontology", "ontology.owl")
    printed = python(RUN, *command, cwd=tmp_path)
    assert f"{huge.name}: has more pixels than the limit" in printed and printed.endswith("2 False\n")


def test_lists_are_written_one_way(cli, tmp_path):
    table = 'sign,shape,"size, mm",note,seen\nstop,octagon,big,a,x\nahead,round,small,b,y'
    (tmp_path / "t.csv").write_text(table)
    command = ("ontology", tmp_path / "t.csv", "--class-column", "sign", "-o", tmp_path / "t.ttl", "--force", "--json")
    together = cli(*command, "--ignore", "note,seen,'size, mm'")
    assert together[0] == 0 and "size" not in together[1] and "note" not in together[1]
    assert together == cli(*command, "--ignore", "note", "--ignore", "'size, mm', seen")
