"""Does `located` give the true verdict on trains, whose boxes are exact?

An honest explainer's concepts should pass, or be left open. The others are built to be wrong: a concept's score is
taken from the mapping network of another kind of wagon, and the trains to test on have both kinds or neither, in
different wagons. Its labels then show nothing amiss.
"""

from collections import Counter
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
from common import flags, save, sized
from places import tested
from trains import main_network

import cadnn_xai as cx
from cadnn_xai.logic.justify.justifier import Justifier

WAGONS = ["has some PassengerCar", "has some FreightWagon", "has some EmptyWagon", "has some ReinforcedCar"]


def summary(measures: dict[str, Any]) -> dict[str, Any]:
    verdicts = {name: test["verdict"] for name, test in measures.pop("concepts").items()}
    return measures | {"verdicts": Counter(verdicts.values()), "by_concept": verdicts}


def misread(read: str, named: str, train: cx.ConceptDataset, pool: cx.ConceptDataset) -> dict[str, Any]:
    explainer = cx.fit_mappings(main_network("TypeC"), train.select(concepts=[read]), seed=settings.seed)
    schema = replace(explainer.schema, concepts=(named,), thresholds={})
    explainer = replace(explainer, justifier=Justifier.of(pool.ontology, schema, defers=False))
    alike = np.flatnonzero(np.equal(*pool.labels([read, named]).T))
    apart = [row for row in alike if not set(pool.boxes(row, read)) & set(pool.boxes(row, named))]
    test = pool.subset(np.array(apart[: settings.scored]))
    right = explainer.predict(test.images).thresholded == test.labels([named])
    return {"accuracy": float(right.mean()), **tested(explainer, test)["concepts"][named]}


if __name__ == "__main__":
    settings = flags(__doc__, images=1_500, scored=300, seed=0)
    train = cx.make_trains(settings.images, seed=20 + settings.seed).select(classes=["TypeC"])
    pool = cx.make_trains(6 * settings.scored, seed=40 + settings.seed).select(classes=["TypeC"])
    results: dict[str, Any] = {}
    for name, located in (("whole picture", False), ("at places", True)):
        explainer = cx.fit_mappings(main_network("TypeC"), train, located=located, seed=settings.seed)
        results[name] = summary(tested(explainer, pool.subset(slice(settings.scored))))
    pairs = list(permutations(WAGONS, 2))[: sized(None, 1)]
    results["wrong wagon"] = {f"{named}, from {read}": misread(read, named, train, pool) for read, named in pairs}
    save("places_trains", settings, results)
