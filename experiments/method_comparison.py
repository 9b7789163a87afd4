"""The methods on equal terms, as `compare` trains them, with few concept labels and with all.

Explainers and their scores are kept in --work, and a run that is cut off goes on. --blood holds WBCAtt's tables and,
unzipped, the images. A CADNN is trained anew for each budget, so it gets only those in --cadnn-budgets.
"""

import json
from itertools import product
from pathlib import Path

from blood_cells import blood_parts
from common import WORK, flags, save, sized
from scoring import main_figures

import cadnn_xai as cx
from cadnn_xai.causes.sample import Sample
from cadnn_xai.data.sources import Parts, Source
from cadnn_xai.study.grid import Trial
from cadnn_xai.study.trials import Bench
from cadnn_xai.training.options import TrainingOptions

TRAINING: dict[str, TrainingOptions] = {
    "fashion-mnist": {"backbone": "mlp", "epochs": sized(8, 1)},
    "trains": {"backbone": "pooled-b", "epochs": sized(6, 1), "batch_size": 32},
    "blood-cells": {"epochs": sized(None, 1)},
}
# A classifier that sees only the types needs this many to converge. Seeds 1 and 3 are those of the built-in trains.
TRAINS = {1: sized(20_000, 150), 3: sized(2_000, 60)}


def parts_of(data: str, blood: Path, work: Path) -> Parts:
    if data == "trains":
        train, test = (cx.make_trains(count, seed=seed) for seed, count in TRAINS.items())
        return Parts(train, None, test)
    return blood_parts(blood, work, 64, "antialiased") if data == "blood-cells" else Source(data).parts()


if __name__ == "__main__":
    settings = flags(
        __doc__,
        data="fashion-mnist",
        methods=["post-hoc", "graft", "cadnn", "cadnn-faithful"],
        label_budgets=["200", "all"],
        cadnn_budgets=["200", "all"],
        seeds=[0],
        blood="data/blood-cells",
        work=str(WORK / "method-comparison"),
    )
    blood, work = Path(vars(settings).pop("blood")), Path(vars(settings).pop("work")) / settings.data
    bench = Bench(*parts_of(settings.data, blood, work), TRAINING[settings.data])
    vars(settings).update(bench.training)
    results: dict = {budget: {} for budget in settings.label_budgets}
    for seed, method, budget in product(settings.seeds, settings.methods, settings.label_budgets):
        trial = Trial.of(method, None if budget == "all" else int(budget), seed)
        if trial.architecture and budget not in settings.cadnn_budgets:
            continue
        if not (folder := work / trial.name).is_dir():
            bench.fit(trial, work / "checkpoints")[0].save(folder)
        if not (scores := folder.with_suffix(".json")).is_file():
            explainer = cx.Explainer.load(folder)
            run = main_figures(explainer, Sample.of(explainer, bench.test), seed)
            scores.write_text(json.dumps(run | {key: explainer.settings.get(key) for key in ("history", "graft")}))
        run = json.loads(scores.read_text())
        results[budget].setdefault(method, []).append(run)
        save(f"method_comparison_{settings.data.replace('-', '_')}", settings, results)
