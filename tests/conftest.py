import os
from pathlib import Path

import pytest
from hypothesis import settings

import cadnn_xai as cx
from cadnn_xai.cli import configure_tensorflow, run

configure_tensorflow()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Each worker has one core. Idle threads spin, and would take a third of the other worker's time."""
    if config.getoption("numprocesses", None):
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
            os.environ.setdefault(name, "1")


@pytest.fixture(scope="session")
def shared():
    """Outside ontologies and expected answers, which are not part of the repository."""
    folder = os.environ.get("CADNN_XAI_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CADNN_XAI_SHARED does not name a folder")
    return Path(folder)


@pytest.fixture(scope="session")
def trains_ontology():
    from helpers import TRAINS

    return cx.Ontology(TRAINS)


@pytest.fixture(scope="session")
def fashion():
    train, test = cx.load_fashion_mnist()
    return train.subset(slice(2_000)), test.subset(slice(400))


@pytest.fixture(scope="session")
def classifier(fashion):
    return cx.fit_classifier(fashion[0], backbone="mlp", epochs=4)


@pytest.fixture(scope="session")
def post_hoc(fashion, classifier):
    return cx.fit_mappings(classifier, fashion[0], shapes=[(10, 5)])


@pytest.fixture(scope="session")
def cadnn(fashion):
    return cx.fit_cadnn(fashion[0], backbone="mlp", epochs=15)


@pytest.fixture(scope="session")
def faithful(fashion):
    levels = cx.levels_for(fashion[0], "deep")
    return cx.fit_cadnn(fashion[0], levels=levels, faithful=True, backbone="mlp", epochs=30)


@pytest.fixture(scope="session")
def saved(tmp_path_factory, post_hoc, faithful):
    folder = tmp_path_factory.mktemp("saved")
    post_hoc.save(folder / "post_hoc")
    faithful.save(folder / "faithful")
    return folder


@pytest.fixture
def cli(capsys):
    """Run the command line in this process. Gives the exit code, stdout and stderr."""

    def call(*arguments):
        capsys.readouterr()
        code = run([str(argument) for argument in arguments])
        return (code, *capsys.readouterr())

    return call
