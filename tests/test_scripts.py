"""The scripts in scripts/ still give the bundled files. The one for Keras 2 is not run: it needs an old TensorFlow."""

import runpy
import shutil

import numpy as np
import pytest
from helpers import ROOT

from cadnn_xai.data.builtin import fashion


def test_the_bundled_ontologies_are_what_their_script_writes(tmp_path):
    bundled = fashion.SAMPLE.parent
    script = shutil.copytree(ROOT / "scripts", tmp_path / "scripts") / "author_ontologies.py"
    (written := tmp_path / "cadnn_xai/data/builtin/bundled").mkdir(parents=True)
    runpy.run_path(str(script), run_name="__main__")
    for name in ("fashion.owl", "trains.owl"):
        assert (written / name).read_text() == (bundled / name).read_text()


@pytest.mark.slow
@pytest.mark.skipif(not fashion.DEBIAN_FOLDER.is_dir(), reason="Debian's dataset-fashion-mnist is not installed")
def test_the_bundled_sample_is_what_its_script_cuts(tmp_path, monkeypatch):
    bundled = fashion.SAMPLE
    monkeypatch.setattr(fashion, "SAMPLE", tmp_path / "sample.npz")
    monkeypatch.setattr("sys.argv", ["cut_fashion_sample.py"])
    runpy.run_path(str(ROOT / "scripts/cut_fashion_sample.py"), run_name="__main__")
    with np.load(tmp_path / "sample.npz") as cut, np.load(bundled) as expected:
        np.testing.assert_equal(dict(cut), dict(expected))
