"""Copy results/ into the docs, between each <!-- NAME --> and <!-- end -->. With --check, fail if they differ."""

import re
import statistics
import sys
from collections.abc import Callable

from common import ROOT, load

Rows = list[list[object]]
TABLES: dict[str, Callable[[], Rows]] = {}
PAPER_TABLE_1 = {
    "TypeA": [(93.67, 92.63, 453), (97.19, 99.30, 4), (99.37, 99.42, 2), (99.50, 99.28, 4)],
    "TypeB": [(96.76, 96.29, 2374), (94.85, 94.33, 1107), (96.70, 97.01, 534), (95.23, 94.93, 1247)],
    "TypeC": [(94.59, 95.00, 519), (98.20, 99.16, 7), (94.84, 97.50, 14), (98.13, 98.14, 12)],
}
PAPER_TABLE_2 = {"TypeA": (85.5, 14.3, 0.2, 0.0), "TypeB": (94.2, 2.1, 0.7, 3.0), "TypeC": (90.6, 8.9, 0.1, 0.4)}
CATEGORIES = ("all_correct", "some_correct", "none_correct", "no_justification")
SCORES = {"class_accuracy": "Classes", "concept_choice_accuracy": "Ten-way concepts", "follow_rate": "Follow rate"}
COMPARED = {
    "Class accuracy": "Classes",
    "Concept balanced accuracy": "Concepts, balanced",
    "Follow rate": "Follow rate",
    "All justifications correct": "All justifications correct",
}


def table(function: Callable[[], Rows]) -> Callable[[], Rows]:
    TABLES[function.__name__] = function
    return function


def cell(found: dict | float | None, digits: int = 1, scale: int = 100) -> str:
    """A percentage, with its standard deviation where there were repetitions."""
    if found is None:
        return ""
    if not isinstance(found, dict):
        return f"{scale * found:.{digits}f}"
    return cell(found["mean"], digits, scale) + ("" if found["sd"] is None else f" ± {scale * found['sd']:.{digits}f}")


def scored(heading: str, results: dict, scores: dict[str, str] = SCORES) -> Rows:
    rows = [
        [name, *(cell(own.get(key), 2 if key == "class_accuracy" else 1) for key in scores)]
        for name, own in results.items()
    ]
    return [[heading, *scores.values()], *rows]


@table
def default_compare() -> Rows:
    return load("benchmark_default_compare")["summary"]


@table
def main_networks() -> Rows:
    rows = [
        [n[-1], f"{r['parameters']:,}", f"{r['minutes']:.0f}", cell(r["balanced_accuracy"], 2), "about 99"]
        for n, r in load("trains_main_networks").items()
    ]
    return [["Network", "Weights", "Minutes", "Balanced accuracy", "Paper"], *rows]


@table
def relevance() -> Rows:
    results = load("mapping_relevance")

    def marked(found: dict) -> str:
        return f"**{cell(found)}**" if found["relevant"] else cell(found)

    rows = [[concept, *(marked(own[concept]) for own in results.values())] for concept in results["TypeA"]]
    for title, side in (("Mean of the relevant", True), ("Mean of the others", False)):
        rows.append(
            [
                title,
                *(
                    cell(statistics.mean(f["mean"] for f in own.values() if f["relevant"] is side))
                    for own in results.values()
                ),
            ]
        )
    return [["Concept", "A", "B", "C"], *rows]


@table
def label_efficiency() -> Rows:
    results = load("mapping_label_efficiency")
    rows = [
        [f"{name[-1]}, {title}", *(cell(found[kind]) for found in own.values())]
        for name, own in results.items()
        for kind, title in (("mapping", "mapping networks"), ("cnn", "CNN from pixels"))
    ]
    return [["Labelled images for each concept", *results["TypeA"]], *rows]


@table
def occlusion() -> Rows:
    keys = ("hit", "chance", "hit where some wagon is wrong", "random wagon where some is wrong")
    rows = [[name[-1], *(cell(own[key]) for key in keys)] for name, own in load("mapping_occlusion").items()]
    return [
        ["Network", "Peak on a right wagon", "Chance", "The same, where some wagon is wrong", "A random wagon there"],
        *rows,
    ]


@table
def input_reduce() -> Rows:
    rows: Rows = []
    means = []
    for name, own in load("mapping_input_reduce").items():
        for concept, paper in zip(dict.fromkeys(key.split(":")[0] for key in own), PAPER_TABLE_1[name], strict=True):
            full, reduced, total, kept = (
                own[f"{concept}: {kind} {what}"] for what in ("accuracy", "features") for kind in ("all", "reduced")
            )
            features = f"{cell(kept, 0, 1)} of {total['mean']:.0f}"
            rows.append([name[-1], concept, cell(full), cell(reduced), features, "{:.1f}, {:.1f}, {:,}".format(*paper)])
            means.append((full["mean"], reduced["mean"], kept["mean"] / total["mean"]))
    full, reduced, share = map(statistics.mean, zip(*means, strict=True))
    rows.append(["Mean", "", cell(full, 2), cell(reduced, 2), f"{share:.1%}", "96.6, 96.9, 5%"])
    return [["Network", "Concept", "All features", "Input Reduce", "Features kept", "The paper's three"], *rows]


@table
def justifications() -> Rows:
    rows: Rows = []
    for name, own in load("mapping_justifications").items():
        for kind, title in (("positive", "of the type"), ("negative", "not of the type")):
            rows.append(
                [
                    f"{name[-1]}, {title}",
                    *(cell(own[f"{kind} {key}"]) for key in (*CATEGORIES, "all_correct after repair")),
                ]
            )
        rows.insert(-1, [f"{name[-1]}, the paper", *PAPER_TABLE_2[name], ""])
    return [
        ["Images", "All correct", "Some correct", "None correct", "No justification", "All correct after repair"],
        *rows,
    ]


@table
def committed_model() -> Rows:
    return scored("Network", load("cadnn_committed_model"))


@table
def variants() -> Rows:
    return scored("Variant", load("cadnn_variants"), SCORES | {"concept_balanced_accuracy": "Concepts, balanced"})


@table
def concept_weight() -> Rows:
    return scored("Concept weight", load("cadnn_concept_weight"))


@table
def hidden_concepts() -> Rows:
    rows: Rows = []
    for hidden, networks in load("cadnn_hidden_concepts").items():
        for name, own in networks.items():
            found = [
                f"{cell(own[f'{c} auc'], 3, 1)} ({sum(own[f'{c} found']['values']):.0f})" if f"{c} auc" in own else ""
                for c in ("AnkleBoot", "Trouser", "BagItem")
            ]
            rows.append([hidden, name, cell(own["class_accuracy"], 2), cell(own.get("follow_rate")), *found])
    return [["Hidden", "Network", "Classes", "Follow rate", "Ankle boot, among shoes", "Trouser", "Bag"], *rows]


@table
def small_sets() -> Rows:
    rows = [
        [count, *(cell(found["class_accuracy"], 2) for found in own.values())]
        for count, own in load("cadnn_small_sets").items()
    ]
    return [["Images", "Plain", "CADNN"], *rows]


@table
def pretraining() -> Rows:
    return scored("Procedure", load("cadnn_pretraining"))


@table
def transfer() -> Rows:
    results = load("cadnn_transfer")
    kinds, counts = (dict.fromkeys(key.rsplit(", ", 1)[part] for key in results) for part in (0, 1))
    return [["Labelled images", *counts], *([kind, *(cell(results[f"{kind}, {n}"]) for n in counts)] for kind in kinds)]


@table
def free_neurons() -> Rows:
    results = load("cadnn_free_neurons")
    rows = [
        [f"{name}: {title}", *(cell(found[key]) for found in own.values())]
        for name, own in results.items()
        for key, title in (("follow_rate", "follow rate"), ("class_accuracy", "classes"))
    ]
    return [["Free neurons", *results["faithful"]], *rows]


@table
def ontology_loss() -> Rows:
    results = {
        f"{float(share):.0%}, {weight}": found
        for share, own in load("cadnn_ontology_loss").items()
        for weight, found in own.items()
    }
    scores = {**dict(list(SCORES.items())[:2]), "justified": "Justified", "inconsistent": "Inconsistent"}
    return scored("Concept labels, loss weight", results, scores)


@table
def cadnn_trains() -> Rows:
    scores = {
        "class_accuracy": "All three types right",
        "concept_balanced_accuracy": "Concepts, balanced",
        "follow_rate": "Follow rate",
    }
    return scored("Loss", load("cadnn_trains"), scores)


def methods(data: str, measures: dict[str, str]) -> Rows:
    rows = [
        [budget, method, *(cell(own.get(key)) or "cannot respond" for key in measures)]
        for budget, found in load(f"method_comparison_{data}").items()
        for method, own in found.items()
    ]
    return [["Labelled images", "Method", *measures.values()], *rows]


@table
def methods_fashion() -> Rows:
    return methods("fashion_mnist", COMPARED | {"Concept choice accuracy": "Ten-way concepts"})


@table
def methods_trains() -> Rows:
    return methods("trains", COMPARED | {"aligned": "Aligned"})


@table
def error_detection() -> Rows:
    keys = ("Errors not justified", "Errors of low confidence")
    rows = [
        [f"{title}, {method}", *(cell(own[key]) for key in keys)]
        for data, title in (("fashion_mnist", "Fashion-MNIST"), ("trains", "Trains"))
        for method, own in load(f"method_comparison_{data}")["all"].items()
    ]
    return [["Data and method", *keys], *rows]


@table
def planted_shortcut() -> Rows:
    titles = {
        "class_accuracy": "Class accuracy",
        "statuses.justified": "Justified",
        "categories.all_correct": "All justifications correct",
        "decodable": "Concepts found decodable",
        "used": "Concepts found used",
        "aligned": "Concepts found aligned",
        "class_follows_picture": "Class follows the picture",
        "warned": "Runs whose report warns of a shortcut",
        "accuracy_with_random_marks": "Class accuracy with random marks, which the audit never sees",
    }
    results = load("planted_shortcut")
    rows = [[title, *(cell(own[key]) for own in results.values())] for key, title in titles.items()]
    return [["Classifier", *results], *rows]


@table
def compare_cost() -> Rows:
    found = load("benchmark_default_compare")
    rows: Rows = [
        ["`compare`", f"{found['seconds']:.0f} s, {found['megabytes']:,} MB"],
        ["`--help`", f"{found['help']:.2f} s"],
    ]
    for method in found["summary"][0][1:]:
        rows.append(
            [
                f"`{method}` SavedModel, on the 10,000 official test images",
                "classes {classes:.2%}, ten-way concepts {concepts:.2%}".format(**found[method]),
            ]
        )
    return [["What", "Result"], *rows]


@table
def against_peer() -> Rows:
    found = load("benchmark_justify_against_peer")
    ours = sorted((int(count), own) for count, own in found["ours"].items())
    rows: Rows = [
        ["Our whole process", f"{count:,}", own["distinct_rows"], own["seconds"], own["megabytes"]]
        for count, own in ours
    ]
    peer = f"owlexplanation, warm ({found['peer']['rows_timed']} distinct rows timed)"
    rows.append(
        [
            peer,
            f"{ours[0][0]:,}",
            ours[0][1]["distinct_rows"],
            f"{found['peer']['seconds']} ({found['times_faster']:.0f}× ours)",
            "",
        ]
    )
    return [["Engine", "Rows", "Distinct", "Seconds", "Peak MB"], *rows]


@table
def many_concepts() -> Rows:
    results = load("benchmark_justify_many_concepts")
    return [
        ["Concepts", *results["exclusive"]],
        *([form, *(f["milliseconds_per_image"] for f in own.values())] for form, own in results.items()),
    ]


@table
def mapping_training() -> Rows:
    rows = [
        [name.replace("_", " "), own["seconds"], f"{own['times_stacked']}×", cell(own["accuracy"])]
        for name, own in load("benchmark_mapping_training").items()
    ]
    return [["Trainer", "Seconds", "Against ours", "Accuracy"], *rows]


@table
def overheads() -> Rows:
    found = load("benchmark_overheads")
    return [
        ["What", "Result"],
        ["Drawing trains", f"{found['trains_per_second']:,} a second"],
        ["Occlusion for all concepts, against its bare forward passes", f"{found['occlusion']['ratio']:.2f}×"],
        ["Explaining 10,000 trains, against the bare forward pass", f"{found['explaining_10000']['ratio']:.2f}×"],
        ["A faithful CADNN's epoch, against the plain network's", f"{found['epoch']['ratio']:.2f}×"],
    ]


@table
def many_images() -> Rows:
    rows = [
        [f"{int(count):,}", *(f"{run['seconds']:.0f} s, {run['megabytes']:,} MB" for run in own.values())]
        for count, own in load("benchmark_many_images").items()
    ]
    return [["Images", "`map`", "`explain`"], *rows]


def markdown(match: re.Match[str]) -> str:
    heading, *rows = TABLES[match[1]]()
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (heading, ["---"] * len(heading), *rows)]
    return "\n".join([f"<!-- {match[1]} -->", *lines, "<!-- end -->"])


if __name__ == "__main__":
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))):
        text = page.read_text(encoding="utf-8")
        filled = re.sub(r"<!-- (\w+) -->.*?<!-- end -->", markdown, text, flags=re.DOTALL)
        if filled != text:
            if "--check" in sys.argv:
                sys.exit(f"{page.name} differs from the results. Run experiments/tables.py.")
            page.write_text(filled, encoding="utf-8")
