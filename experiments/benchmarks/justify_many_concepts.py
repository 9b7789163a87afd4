"""The CPU time of justifying as concepts grow, on generated ontologies in the style of bird attributes.

Attributes come in groups of five values, and an image has one value of each group, observed as `has some Value` with
1% noise. Each of concepts / 10 classes is defined by three values. In the `exclusive` form, a thing has at most one
value of a group, so noise makes conflicts. In the `disjoint` form all values are also pairwise disjoint, so a model
needs an element for each group.
"""

import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from measuring import flags, save

import cadnn_xai as cx

VALUES = 5


def generated(concepts: int, disjoint: bool, rng: random.Random) -> tuple[str, list[dict[int, int]]]:
    groups = [[f":G{group}V{value}" for value in range(VALUES)] for group in range(concepts // VALUES)]
    classes = [{g: rng.randrange(VALUES) for g in rng.sample(range(len(groups)), 3)} for _ in range(concepts // 10)]

    def some(values: list[str]) -> str:
        return " ".join(f"ObjectSomeValuesFrom(:has {value})" for value in values)

    axioms = [f"DisjointClasses({some(group)})" for group in groups]
    for number, definition in enumerate(classes):
        values = [groups[group][value] for group, value in definition.items()]
        axioms.append(f"EquivalentClasses(:Class{number} ObjectIntersectionOf({some(values)}))")
    if disjoint:
        axioms.append(f"DisjointClasses({' '.join(value for group in groups for value in group)})")
    return "Prefix(:=<https://example.org/birds#>)\nOntology(\n" + "\n".join(axioms) + "\n)", classes


def run(concepts: int, disjoint: bool) -> dict:
    rng = random.Random(settings.seed)
    text, classes = generated(concepts, disjoint, rng)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "birds.ofn").write_text(text)
        ontology = cx.Ontology(path)
    names = [f"has some G{group}V{value}" for group in range(concepts // VALUES) for value in range(VALUES)]
    scores: dict = {"classes": [], "concepts": []}
    for _ in range(settings.images):
        chosen = rng.randrange(len(classes))
        values = {group: rng.randrange(VALUES) for group in range(concepts // VALUES)} | classes[chosen]
        truth = [values[index // VALUES] == index % VALUES for index in range(concepts)]
        scores["classes"].append([number == chosen for number in range(len(classes))])
        scores["concepts"].append(
            [abs(true - (rng.uniform(0.5, 0.8) if rng.random() < 0.01 else rng.uniform(0, 0.1))) for true in truth]
        )
    started = time.process_time()
    answers = cx.Justifier(ontology, classes=[f"Class{n}" for n in range(len(classes))], concepts=names).explain(scores)
    return {
        "milliseconds_per_image": round(1000 * (time.process_time() - started) / len(answers), 1),
        "statuses": Counter(answer.status for answer in answers),
        "complete": sum(answer.complete for answer in answers),
    }


if __name__ == "__main__":
    settings = flags(__doc__, concepts=[50, 100, 300], images=300, seed=0)
    results: dict = {}
    for form in ("exclusive", "disjoint"):
        for count in settings.concepts:
            results.setdefault(form, {})[count] = run(count, form == "disjoint")
            save("benchmark_justify_many_concepts", settings, results)
