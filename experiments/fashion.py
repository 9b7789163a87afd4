"""What the CADNN experiments share: the full Fashion-MNIST, one way to train, and the scores."""

from functools import cache
from typing import Any

import numpy as np
from common import sized

import cadnn_xai as cx
from cadnn_xai.audit.accuracy import accuracies
from cadnn_xai.causes.interventions import follow_rate
from cadnn_xai.causes.sample import Sample

MLP = {"backbone": "mlp", "epochs": sized(10, 1), "batch_size": 128, "learning_rate": 2e-3}


@cache
def data() -> tuple[cx.ConceptDataset, cx.ConceptDataset]:
    train, test = cx.load_fashion_mnist(full=sized(True, False))
    return sized(train, train.subset(slice(1_000))), sized(test, test.subset(slice(200)))


def scores(explainer: cx.Explainer, test: cx.ConceptDataset | None = None) -> dict[str, float]:
    """The quick part of `cx.evaluate`, by default on the official test images."""
    sample = Sample.of(explainer, data()[1] if test is None else test, "threshold")
    by_name = ("macro_f1", "by_class")
    estimates = {name: estimate for name, estimate in accuracies(explainer, sample).items() if name not in by_name}
    if explainer.network.levels:
        estimates["follow_rate"] = follow_rate(explainer, sample, seed=0)
    return {name: estimate["value"] for name, estimate in estimates.items() if estimate}


def fit(
    seed: int, architecture: str = "cadnn", *, train: Any = None, levels: Any = None, **options: Any
) -> cx.Explainer:
    """Options of `levels_for` and of `fit_cadnn` may be mixed. The backbone is the paper's MLP unless one is named."""
    train = data()[0] if train is None else train
    shape = {name: options.pop(name) for name in ("free", "weight", "hide") if name in options}
    levels = cx.levels_for(train, architecture, **shape) if levels is None else levels
    return cx.fit_cadnn(train, levels=levels, risk=None, seed=seed, **{**MLP, **options})


def curve(explainer: cx.Explainer, name: str = "class_accuracy") -> list[float]:
    return np.round([epoch[name] for epoch in explainer.settings["history"]], 4).tolist()
