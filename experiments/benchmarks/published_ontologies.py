"""Questions about ancestors and descendants in published ontologies, put to the command line with its defaults.

--folder holds cell-blood.owl and cell-blood.obo (obophenotype/cell-ontology's blood and immune subset), plant.obo
(Planteome/plant-ontology, basic) and pato.obo (pato-ontology/pato). Half of the questions observe a random class and
ask for a random one of its stated ancestors, which must be justified. The others ask the same the other way round.
"""

import json
import random
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

from measuring import cadnn_xai, flags, save

from cadnn_xai.logic.owl.loading import load


def questions(path: Path, count: int, seed: int) -> list[dict]:
    parents = defaultdict(set)
    for kind, *parts in load(path)[1].axioms:
        if kind == "SubClassOf" and parts[0][0] == parts[1][0] == "Class":
            parents[parts[0][1]].add(parts[1][1])
    rng, cases = random.Random(seed), []
    for term in rng.sample(sorted(parents), count // 2):
        ancestors = set(parents[term])
        while more := set().union(*(parents.get(known, ()) for known in ancestors)) - ancestors:
            ancestors |= more
        ancestor = rng.choice(sorted(ancestors))
        cases += [{"observations": {one: True}, "target": other} for one, other in ((term, ancestor), (ancestor, term))]
    return cases


def run(path: Path, count: int, seed: int) -> dict:
    cases = questions(path, count, seed)
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder) / "cases.jsonl", Path(folder) / "answers.jsonl"
        costs = {}
        for name, batch in (("first", cases[:1]), ("all", cases)):
            asked.write_text("".join(json.dumps(case) + "\n" for case in batch))
            costs[name] = cadnn_xai("justify", path, "--cases", asked, "--json", output=answered)
        answers = list(map(json.loads, answered.read_text().splitlines()))
    return costs | {
        "ancestors": Counter(answer["status"] for answer in answers[::2]),
        "descendants": Counter(answer["status"] for answer in answers[1::2]),
        "complete": sum(answer["complete"] for answer in answers),
        "justifications": sum(len(answer["justifications"]) for answer in answers),
    }


if __name__ == "__main__":
    files = ["cell-blood.owl", "cell-blood.obo", "plant.obo", "pato.obo"]
    settings = flags(__doc__, folder="", files=files, questions=40, seed=0)
    folder, results = Path(vars(settings).pop("folder")), {}
    warnings.simplefilter("ignore")
    for name in settings.files:
        results[name] = run(folder / name, settings.questions, settings.seed)
        print(name, results[name])
    save("benchmark_published_ontologies", settings, results)
