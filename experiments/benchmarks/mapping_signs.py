"""`fit_mappings` on the road signs, against reading the activations and running scikit-learn on each concept.

--data holds gtsrb.npz, signs.csv, signs.ttl and colour.keras. Ours is the whole call, with its checks, calibration,
references for unfamiliar images and promise, and it holds some images back for those. `probes_alone` gives both fitters
the same features of all the images. Times are median processor seconds.
"""

import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from measuring import flags, save
from signs import load_signs
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import cadnn_xai as cx
from cadnn_xai.backends.batching import in_batches
from cadnn_xai.backends.features import read_features
from cadnn_xai.fitting.likelihood import Likelihood, as_choices
from cadnn_xai.fitting.linear import fit_linear


def features_of(explainer: cx.Explainer, images: Any) -> np.ndarray:
    network = explainer.network
    return in_batches(partial(read_features, network.classifier, network.describe()["readings"]), images)["features"]


if __name__ == "__main__":
    settings = flags(__doc__, data="data/signs", repeats=3, seed=0)
    folder = Path(vars(settings).pop("data"))
    (train, test), model = load_signs(folder), keras.saving.load_model(folder / "colour.keras")
    seconds: dict[str, list[float]] = {"ours": [], "scikit-learn": [], "reading": [], "our probes": [], "theirs": []}
    for _ in range(settings.repeats):
        started = time.process_time()
        explainer = cx.fit_mappings(model, train, seed=settings.seed)
        seconds["ours"].append(time.process_time() - started)

        started = time.process_time()
        features = features_of(explainer, train.images)
        seconds["reading"].append(time.process_time() - started)
        features = (scaler := StandardScaler()).fit_transform(features)
        fitting = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            probes = [LogisticRegression().fit(features, labels) for labels in train.concept_labels.T]
        seconds["scikit-learn"].append(time.process_time() - started)
        seconds["theirs"].append(time.process_time() - fitting)

        started, count = time.process_time(), len(train.concepts)
        choices = as_choices(count, explainer.network.groups)
        kernel, bias, _ = fit_linear(features, Likelihood(train.concept_labels, choices), count)
        seconds["our probes"].append(time.process_time() - started)

    features = scaler.transform(features_of(explainer, test.images))
    scores = {
        "ours": explainer.predict(test.images)["concepts"],
        "scikit-learn": np.stack([probe.decision_function(features) for probe in probes], axis=1),
        "our probes": features @ kernel.T + bias,
    }
    results = {}
    for name, concept_scores in scores.items():
        groups = map(list, explainer.schema.group_columns)
        right = [
            concept_scores[:, group].argmax(axis=1) == test.concept_labels[:, group].argmax(axis=1) for group in groups
        ]
        results[name] = {"seconds": round(np.median(seconds[name]), 1), "all_right": np.all(right, axis=0).mean()}
    results["probes_alone"] = results.pop("our probes") | {
        "scikit_learn_seconds": round(np.median(seconds["theirs"]), 1)
    }
    results["reading_the_activations_alone"] = {"seconds": round(np.median(seconds["reading"]), 1), "all_right": None}
    save("benchmark_mapping_signs", settings, results)
