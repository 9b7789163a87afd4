"""Our whole `justify` process against warm owlexplanation with a cache for each distinct row, on XTRAINS.

--ontology is XTRAINS.owl, from https://github.com/cais-lab/revelionn. --jar is onto_justify.jar, from
`pip download --no-deps revelionn`. Rows are simulated: the 11 concepts of a generated train, each flipped with
probability 3%, with one of the train's types as the target. --peer-rows N times the peer on a random N of the distinct
rows and scales up; 0 runs them all. Both sides are compared by CPU time.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import cadnn_xai, flags, save, sized

from cadnn_xai.data.builtin.trains import scene

CONCEPTS = [name for name in scene.CONCEPTS if name not in ("has some PassengerCar", "has some EmptyWagon")]


def simulated(count: int, seed: int) -> list[str]:
    rng, lines = random.Random(seed), []
    while len(lines) < count:
        labels = scene.labels_of(scene.sample_wagons(rng))
        if types := [name for name in scene.CLASSES if labels[name]]:
            observations = {name: labels[name] ^ (rng.random() < 0.03) for name in CONCEPTS}
            lines.append(json.dumps({"observations": observations, "target": rng.choice(types)}) + "\n")
    return lines


if __name__ == "__main__":
    settings = flags(
        __doc__, ontology="XTRAINS.owl", jar="onto_justify.jar", rows=[3_000, 10_000, 30_000], peer_rows=0, seed=0
    )
    ontology, jar = (Path(vars(settings).pop(name)).resolve() for name in ("ontology", "jar"))
    results: dict = {"ours": {}}
    with tempfile.TemporaryDirectory() as folder:
        cases, answers = Path(folder) / "cases.jsonl", Path(folder) / "answers.jsonl"
        for count in sorted(settings.rows, reverse=True):
            lines = simulated(count, settings.seed)
            cases.write_text("".join(lines))
            runs = [
                cadnn_xai("justify", ontology, "--cases", cases, "--json", output=answers) for _ in range(sized(5, 1))
            ]
            results["ours"][count] = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
            results["ours"][count]["distinct_rows"] = len(set(lines))
        ours = dict(zip(lines, map(json.loads, answers.read_text().splitlines()), strict=True))
        timed = random.Random(settings.seed).sample(list(ours), settings.peer_rows or len(ours))
        cases.write_text("".join(timed))
        command = [sys.executable, Path(__file__).with_name("peer.py"), jar, ontology, cases]
        # The peer writes a log into its working folder.
        printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
    peer = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    counts = [len(ours[line]["justifications"]) * (ours[line]["status"] == "justified") for line in timed]
    seconds = sum(row["seconds"] for row in peer) * len(ours) / len(peer)
    results |= {
        "statuses_of_distinct_rows": Counter(answer["status"] for answer in ours.values()),
        "all_complete": all(answer["complete"] for answer in ours.values()),
        "peer": {"rows_timed": len(peer), "seconds": round(seconds, 1)},
        "rows_where_counts_differ": sum(
            our_count != row["justifications"] for our_count, row in zip(counts, peer, strict=True)
        ),
        "times_faster": round(seconds / results["ours"][count]["cpu_seconds"], 1),
    }
    save("benchmark_justify_against_peer", settings, results)
