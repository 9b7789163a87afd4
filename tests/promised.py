"""Hold what the package offers against the lines of a file in `promises/`."""

from pathlib import Path

OF_FOLDS = "compare.cross_validation"  # tested with the study that makes them
KEYED_BY_NAME = {
    "classes", "concepts", "observations", "probabilities", "labels", "relevance", "entailed", "counts", "mappings",
    "neurons", "thresholds", "aliases", "files", "free_neurons", "layers", "percentiles", "groups", "conditions",
    "definitions", "macro_f1", "rules", "edits", "refuted", "marks", "by_class",
    "distinctive", "checklists",
}  # fmt: skip
# Private, or held under another verb.
OPAQUE = {"network", "repaired", "also", "audit", "post-hoc", "cadnn", "cadnn-faithful", "graft"}


def keys(value, path, by_name=False):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            key_path = f"{path}.{'*' if by_name else key}"
            yield key_path
            if by_name and path.endswith((".relevance", ".definitions", ".distinctive", ".thresholds")):
                continue
            if by_name or key not in OPAQUE:
                yield from keys(
                    item, key_path, not by_name and (key in KEYED_BY_NAME or key_path == f"{OF_FOLDS}.sensitivity")
                )


def assert_promised(name, offered, is_tested=bool):
    promised = set(filter(is_tested, (Path(__file__).parent / "promises" / name).read_text("utf-8").splitlines()))
    assert not promised - offered, "A promise is broken:\n" + "\n".join(sorted(promised - offered))
    assert not offered - promised, f"Add to {name}:\n" + "\n".join(sorted(offered - promised))
