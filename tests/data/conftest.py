import json
import shutil

import pytest
from exported import EXPORTS, HEALTH

import cadnn_xai as cx


@pytest.fixture(scope="module")
def leaves():
    return cx.Ontology(EXPORTS / "leaves.ofn")


@pytest.fixture
def load(leaves):
    return lambda path, classes=HEALTH, **options: cx.load_dataset(
        EXPORTS / path, ontology=leaves, classes=classes, **options
    )


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(EXPORTS / name, tmp_path / name)


@pytest.fixture
def write(tmp_path):
    """A file beside the six images."""
    shutil.copytree(EXPORTS / "hf_csv", tmp_path / "d", ignore=shutil.ignore_patterns("*.csv"))

    def call(name, content):
        (path := tmp_path / "d" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return call
