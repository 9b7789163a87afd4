"""The tables of docs/results-mapping.md, with the paper's figures."""

import statistics

from common import load

from .rows import Rows, cell, table

PAPER_TABLE_1 = {
    "TypeA": [(93.67, 92.63, 453), (97.19, 99.30, 4), (99.37, 99.42, 2), (99.50, 99.28, 4)],
    "TypeB": [(96.76, 96.29, 2374), (94.85, 94.33, 1107), (96.70, 97.01, 534), (95.23, 94.93, 1247)],
    "TypeC": [(94.59, 95.00, 519), (98.20, 99.16, 7), (94.84, 97.50, 14), (98.13, 98.14, 12)],
}
PAPER_TABLE_2 = {"TypeA": (85.5, 14.3, 0.2, 0.0), "TypeB": (94.2, 2.1, 0.7, 3.0), "TypeC": (90.6, 8.9, 0.1, 0.4)}
CATEGORIES = ("all_correct", "some_correct", "none_correct", "no_justification")


@table
def main_networks() -> Rows:
    def accuracy(scores: dict[str, float] | None) -> str:
        return cell(scores["balanced_accuracy"], 2) if scores else "not run"

    rows = [
        [name[-1], f"{own['saved']['parameters']:,}", accuracy(own["saved"]), accuracy(own.get("again")), "about 99"]
        for name, own in load("trains_main_networks").items()
    ]
    return [["Network", "Weights", "As saved in `models/`", "Trained again", "Paper"], *rows]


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
def conventions() -> Rows:
    rows: Rows = []
    for case in load("conventions"):
        chosen = [", ".join(dict.fromkeys(case["chosen"][count])) for count in ("100", "600")]
        rows.append([case["data"], case["network"], case["truth"], cell(case["accuracy"]), *chosen, case["refused"]])
    headings = ["Accuracy", "Chosen from 100 images", "From 600", "Right flags refused, of 6"]
    return [["Data", "Network", "Trained on", *headings], *rows]
