"""A concept's verdicts, each with what it means and the figures behind it."""

from typing import Any

from ..audit.results import ConceptTests, Located
from ..estimates import Estimate
from .summary import verdict

_DECODABLE = {
    "yes": "It is read better than by the controls, among images of one class.",
    "as controls": "It is read above chance, but no better than by the controls.",
    "no": "Among images of one class, it is read no better than chance.",
    "same as class": "The class alone settles it, so these images cannot show that it is seen for itself.",
}
_LOCATED = {
    "yes": "Hiding its place moves its score more than hiding another of the same size.",
    "weakly": "Hiding its place matters, but other places matter as much or more.",
    "no": "Its score comes from elsewhere in the picture.",
}


def _figures(*named: tuple[str, Estimate | None, str]) -> list[str]:
    return [
        f"{title}: {score['value']:{form}} ({score['low']:{form}} to {score['high']:{form}})"
        for title, score, form in named
        if score
    ]


def _located_view(test: Located) -> dict[str, Any]:
    return {
        "question": f"Is it read at its place ({test['place']})?",
        "term": "located",
        "verdict": verdict(test),
        "meaning": _LOCATED.get(
            verdict(test), "Too few marked images have it, or its place leaves no room for a control."
        ),
        "figures": _figures(
            ("Hiding the place matters more in", test["hiding"], ".0%"),
            ("Its map peaks there in", test["peak"], ".0%"),
            ("The object's centre is there in", test["centre"], ".0%"),
            ("An even map would peak there in", test["even_map"], ".0%"),
            ("It is seen, when in sight, in", test["seen"], ".0%"),
        ),
    }


def verdict_views(tests: ConceptTests) -> list[dict[str, Any]]:
    read, aligned, used = tests["decodable"], tests["aligned"], tests["used"]
    controls, edit, edited = read["controls"], used and used["edit"], tests["edited"]
    untrained = controls.get("untrained")
    return [
        {
            "question": "Can it be read from the network?",
            "term": "decodable",
            "verdict": verdict(read),
            "meaning": _DECODABLE.get(verdict(read), "Too few images are labelled with it, or without it, to tell."),
            "figures": _figures(
                ("Balanced accuracy", read["balanced_accuracy"], ".0%"),
                ("AUC within class", read["auc_within_class"], ".2f"),
                ("The same from pixels", controls["pixels"]["auc_within_class"], ".2f"),
                ("The same from an untrained network", untrained and untrained["auc_within_class"], ".2f"),
            ),
        },
        {
            "question": "Does its score move when it changes in the picture?",
            "term": "aligned",
            "verdict": verdict(aligned),
            "meaning": aligned["advice"] or "Pictures were compared before and after a change to this concept.",
            "figures": _figures(
                ("The score moves by", aligned["shift"], ".0%"),
                ("When only other things change, it moves by", aligned["control"], ".0%"),
            ),
        },
        {
            "question": "Does the class depend on it?",
            "term": "used",
            "verdict": verdict(used),
            "meaning": (used["advice"] or "It was erased from a hidden layer, or edited in the picture.")
            if used
            else "Too few images are labelled with it or without it, or no hidden layer could be tested.",
            "figures": _figures(
                ("Editing it in the picture moves the class by", edit["effect"] if edit else None, ".0%"),
                ("Erasing it moves the class by", used and used["erasure"]["effect"], ".0%"),
                ("The strongest random move of that size does so by", used and used["erasure"]["control"], ".0%"),
                ("Editing it in the activations has an effect of", edited and edited["effect"], ".0%"),
            ),
        },
        *map(_located_view, filter(None, [tests.get("located")])),
    ]
