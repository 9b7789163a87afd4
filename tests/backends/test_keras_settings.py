"""A user's keras.json changes nothing."""

import json
import os

import numpy as np
import pytest
from helpers import ROOT, python
from published_resnets import write_resnet

FIT = """
import json, sys, warnings
import cadnn_xai as cx
from helpers import LAMPS, lamps, ontology_of
from pathlib import Path

warnings.simplefilter("ignore")
data = lamps(ontology_of(Path(), LAMPS), 100, side=16)
cadnn = cx.fit_cadnn(data, backbone="resnet", stages=1, epochs=1)
graft = cx.fit_graft(cx.fit_classifier(data, epochs=8), data)
graft.save(sys.argv[1])
print(json.dumps([e.predict(data.images[:4])["concepts"].tolist() for e in (cadnn, cx.Explainer.load(sys.argv[1]))]))
import keras
print(keras.config.image_data_format(), keras.config.floatx())
"""


@pytest.mark.slow
def test_another_backend_layout_and_precision_give_the_same_networks(tmp_path):
    write_resnet(tmp_path / "resnet")
    theirs, printed = {"backend": "jax", "image_data_format": "channels_first", "floatx": "float16"}, []
    for name, settings in (("usual", {}), ("theirs", theirs)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "keras.json").write_text(json.dumps(settings))
        environment = {key: value for key, value in os.environ.items() if key != "KERAS_BACKEND"}
        environment |= {
            "KERAS_HOME": str(tmp_path / name),
            "PYTHONPATH": os.pathsep.join(map(str, (ROOT, ROOT / "tests"))),
        }
        printed.append(python(FIT, f"{name}-graft", cwd=tmp_path, env=environment).splitlines())
    np.testing.assert_allclose(*(json.loads(lines[0]) for lines in printed), atol=1e-4)
    assert printed[1][1] == "channels_first float16"
