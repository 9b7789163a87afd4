"""Both engines against Konclude, which shares no code with them, on the tests' random ontologies with datatypes.

It needs `Konclude` on the path. Seeds are tried from 0 until Konclude has answered --ontologies of them, since it
crashes on some. A disagreement is cut down to the axioms that it needs, and saved for a reader to judge.
--kept names a file that keeps Konclude's verdicts for a later run.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from measuring import flags, save

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

from random_ontologies import konclude_verdicts, our_verdicts, question

BATCH = 16


def cut_down(axioms: list[str], ours: bool, folder: Path) -> list[str]:
    """Whichever side finds a clash is asked for a minimal set that still has one."""
    for axiom in list(axioms):
        rest = [other for other in axioms if other is not axiom]
        if (konclude_verdicts([rest], folder)[0] if ours else our_verdicts(rest)["fast"]) is False:
            axioms = rest
    return axioms


def oracle(kept: Path, folder: Path) -> Iterator[bool | None]:
    verdicts = json.loads(kept.read_text()) if kept.exists() else []
    yield from verdicts
    while True:
        more = konclude_verdicts(list(map(question, range(len(verdicts), len(verdicts) + BATCH))), folder)
        kept.write_text(json.dumps(verdicts := verdicts + more))
        yield from more


if __name__ == "__main__":
    settings = flags(__doc__, ontologies=10_000, kept="")
    counts, disagreements, kept = Counter[str](), [], vars(settings).pop("kept")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for seed, theirs in enumerate(oracle(Path(kept or folder / "kept.json"), folder)):
            verdicts = our_verdicts(axioms := question(seed))
            ours = set(verdicts.values()) - {None}
            counts.update(f"{engine} undecided" for engine, verdict in verdicts.items() if verdict is None)
            counts.update(["tried", "Konclude failed" if theirs is None else "compared"])
            counts.update(["satisfiable"] * (ours == {True}) + ["chased"] * ("chase" in verdicts))
            if len(ours) > 1:
                counts["our engines differ"] += 1
                disagreements.append({"seed": seed, "ours": verdicts, "konclude": theirs, "axioms": axioms})
            elif ours and theirs is not None and ours != {theirs}:
                counts["Konclude differs"] += 1
                needed = cut_down(axioms, not theirs, folder)
                disagreements.append({"seed": seed, "ours": not theirs, "konclude": theirs, "axioms": needed})
            if seed % 100 == 99 or counts["compared"] == settings.ontologies:
                save("benchmark_against_konclude", settings, {"counts": counts, "disagreements": disagreements})
            if counts["compared"] == settings.ontologies:
                break
