from pathlib import Path

import pytest

import cadnn_xai as cx


@pytest.fixture(scope="module")
def leaves():
    return cx.Ontology(Path(__file__).parent / "exports/leaves.ofn")
