"""What is sent to review: known blood cells, cells of a type that the network never met, and noise.

--data holds WBCAtt's tables and, unzipped, the images. Each small network is mapped with the official validation set,
and scored on the test set. The rule for review was designed on validation cells, with networks of seeds 0 to 5.
"""

import warnings
from collections import Counter
from typing import Any

import numpy as np
from blood_cells import blood_flags
from cell_networks import Cells, is_of
from common import save, sized
from noise import noise_passed

import cadnn_xai as cx
from cadnn_xai.explainer.proof import are_bad


def answered(explainer: cx.Explainer, data: cx.ConceptDataset, **options: Any) -> tuple[list, np.ndarray]:
    """The answers, and which are bad."""
    answers = explainer.explain(data.images, reasons=1, **options)
    predicted = np.array([[answer.target == name for name in explainer.classes] for answer in answers])
    labels = data.labels(explainer.classes), data.labels(explainer.concepts)
    return answers, are_bad(answers, predicted, *labels, explainer.concepts) != 0


def after_asking(explainer: cx.Explainer, data: cx.ConceptDataset, answers: list, rng: np.random.Generator) -> dict:
    """For answers under review: how many are still justified though bad, once one concept's label is given."""
    truth, names = data.labels(explainer.concepts), explainer.concepts
    choices = {
        "none": [None] * len(answers),
        "random": rng.choice(names, len(answers)).tolist(),
        "least certain": [min(names, key=answer.belief_in) for answer in answers],
        "asked": [answer.ask for answer in answers],
    }
    left = {}
    for way, chosen in choices.items():
        given = {name: np.where(np.array(chosen) == name, truth[:, n], np.nan) for n, name in enumerate(names)}
        after, bad = answered(explainer, data, intervene=given)
        left[way] = {
            "misleading": int(sum(bad & [answer.status == "justified" for answer in after])),
            "cleared": sum(not answer.review for answer in after),
        }
    return {"reviewed": len(answers), **left}


def run(kind: str | None, seed: int) -> dict[str, Any]:
    train, validation, test = cells.without(kind)
    model, rng = cells.model(kind, seed), np.random.default_rng(seed)
    train = train.at_most(settings.labels, seed)
    explainer = cx.fit_mappings(model, train, validation=validation, preprocessing="none", seed=seed)
    answers, bad = answered(explainer, test)
    sent = np.array([bool(answer.review) for answer in answers])
    result = {
        "left_out": kind,
        "seed": seed,
        "promised": explainer.promise["risk"],
        "known_sent": sent.mean(),
        "bad": bad.mean(),
        "bad_among_passed": bad[~sent].mean() if not sent.all() else None,
        **noise_passed(explainer, test.images[: sized(100, 2)], seed),
    }
    if kind is None:
        reviewed = [answer for answer in answers if answer.review]
        return result | {"asking": after_asking(explainer, test.subset(sent), reviewed, rng)}
    unknown = explainer.explain(cells.parts.test.images[is_of(cells.parts.test, kind)], reasons=1)
    return result | {
        "unknown_sent": np.mean([bool(answer.review) for answer in unknown]),
        "unknown_flagged": np.mean([answer.status != "justified" or bool(answer.unfamiliar) for answer in unknown]),
        "unknown_causes": Counter(cause for answer in unknown for cause in answer.review),
    }


if __name__ == "__main__":
    settings, data, work = blood_flags(__doc__, seeds=[10, 11, 12], labels=3_000, steps=400)
    warnings.simplefilter("ignore", cx.InputWarning)
    cells, runs = Cells(data, work, settings.steps), []
    for seed in settings.seeds:
        for kind in (None, *cells.parts.train.classes[: sized(None, 1)]):
            runs.append(run(kind, seed))
            save("unknown_cells", settings, runs)
