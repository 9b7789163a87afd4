"""Is colour credited to a network that cannot see it? Two sign classifiers, mapped with and without a grey edit.

--signs holds gtsrb.npz, signs.csv, signs.ttl, colour.keras and colour-blind.keras.
"""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from common import flags, save, sized
from signs import load_signs

import cadnn_xai as cx

COLOURS = ("RedBorder", "Blue", "RedFace", "YellowCentre")
GREY = cx.Edit("grey", dict.fromkeys(COLOURS, False))


def cites_colour_unmarked(explainer: cx.Explainer) -> float:
    """The share of explanations in which some reason does so."""

    def unmarked(argument: Any) -> bool:
        colours = set(COLOURS) & set(argument.justification.observations)
        marks = argument.text.count("(refuted") + argument.text.count("(doubted")
        return len(colours) > marks or not colours <= set(explainer.justifier.evidence["refuted"])

    explanations = explainer.explain(test.at_most(300, settings.seed).images)
    return float(np.mean([any(map(unmarked, explanation.arguments)) for explanation in explanations]))


def run(model: str, edit: cx.Edit | None) -> dict[str, Any]:
    explainer = cx.fit_mappings(signs / f"{model}.keras", train, edit=edit, seed=settings.seed)
    audit = cx.evaluate(explainer, test, train=train.at_most(1_000, settings.seed), edit=edit, seed=settings.seed)
    colours = {name: audit["concepts"][name] for name in COLOURS}
    return {
        "colours": {name: {kind: checks[kind] for kind in ("aligned", "used")} for name, checks in colours.items()},
        "used": Counter(checks["used"]["verdict"] for checks in audit["concepts"].values() if checks["used"]),
        "edits": audit["edits"],
        "edited_follow_rate": audit["edited_follow_rate"],
        "cites_colour_unmarked": cites_colour_unmarked(explainer),
        "with_its_evidence": cites_colour_unmarked(explainer.with_evidence(audit)),
    }


if __name__ == "__main__":
    settings = flags(__doc__, signs="data/signs", images=3_000, seed=0)
    signs = Path(vars(settings).pop("signs"))
    (train, test), results = load_signs(signs), {}
    train = train.at_most(settings.images, settings.seed)
    cases = [("colour-blind", GREY), ("colour", GREY), ("colour-blind", None)]
    for model, edit in sized(cases, cases[:1]):
        results[f"{model}, {'grey' if edit else 'none'}"] = run(model, edit)
        save("signs_colour", settings, results)
