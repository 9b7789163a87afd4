"""The tables of docs/benchmarks.md, and the README's."""

from common import load

from .rows import Rows, cell, table


@table
def default_compare() -> Rows:
    return load("benchmark_default_compare")["summary"]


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
        ["Our whole process", f"{count:,}", own["distinct_rows"], own["cpu_seconds"], own["megabytes"]]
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
    return [["Engine", "Rows", "Distinct", "CPU seconds", "Peak MB"], *rows]


@table
def many_concepts() -> Rows:
    results = load("benchmark_justify_many_concepts")
    return [
        ["Concepts", *results["exclusive"]],
        *([form, *(f["milliseconds_per_image"] for f in own.values())] for form, own in results.items()),
    ]


@table
def short_reasons() -> Rows:
    shares = ("justified", "justified_by_at_most_four", "wrong_targets_justified")
    rows = [
        [*name.split(", "), *(f"{own[key]:.1%}" for key in shares), f"{own['cpu_ms_a_row']:.1f}"]
        for name, own in load("benchmark_animals").items()
    ]
    return [["Scores", "Reasons", "Justified", "By at most four", "Wrong targets justified", "CPU ms a row"], *rows]


@table
def published_ontologies() -> Rows:
    rows = [
        [
            f"`{name}`",
            *(f"{own[key]['cpu_seconds']:.1f}" for key in ("first", "all")),
            own["ancestors"].get("justified", 0),
            own["descendants"].get("unsupported", 0),
            own["complete"],
        ]
        for name, own in load("benchmark_published_ontologies").items()
    ]
    return [["File", "First answer", "All 40", "Ancestors justified", "Descendants unsupported", "Complete"], *rows]


@table
def w3c_conformance() -> Rows:
    outcomes = ("right", "wrong", "undecided", "refused", "not posed")
    counts = load("benchmark_w3c_conformance")["counts"]
    rows = [[kind.replace("Entail", " entail"), *(own.get(key, 0) for key in outcomes)] for kind, own in counts.items()]
    return [["Test", "Agrees", "Disagrees", "Undecided", "Refused", "Not posed"], *sorted(rows)]


@table
def against_konclude() -> Rows:
    counts = load("benchmark_against_konclude")["counts"]
    rows = {
        "Tried": counts["tried"],
        "Satisfiable, by our engines": counts["satisfiable"],
        "Answered by Konclude": counts["compared"],
        "Left undecided by one of our engines": sum(own for key, own in counts.items() if key.endswith("undecided")),
        "Our engines disagree with each other": counts.get("our engines differ", 0),
        "Konclude disagrees with ours": counts.get("Konclude differs", 0),
    }
    return [["Ontologies", "Count"], *([name, f"{count:,}"] for name, count in rows.items())]


@table
def mapping_training() -> Rows:
    return _against_first(load("benchmark_mapping_training"), "accuracy", "Accuracy")


@table
def mapping_signs() -> Rows:
    return _against_first(load("benchmark_mapping_signs"), "all_right", "All concepts right")


def _against_first(results: dict, key: str, title: str) -> Rows:
    ours = next(iter(results.values()))["seconds"]
    rows = [
        [
            name.replace("scikit_", "scikit-").replace("_", " "),
            own["seconds"],
            f"{own['seconds'] / ours:.1f}×",
            cell(own[key]),
        ]
        for name, own in results.items()
    ]
    return [["Trainer", "Processor seconds", "Against ours", title], *rows]


@table
def overheads() -> Rows:
    found = load("benchmark_overheads")
    return [
        ["What", "Result"],
        ["Drawing trains", f"{found['trains_per_second']:,} a second"],
        ["Occlusion for all concepts, against its bare forward passes", f"{found['occlusion']['ratio']:.2f}×"],
        ["A faithful CADNN's epoch, against the plain network's", f"{found['epoch']['ratio']:.2f}×"],
    ]


@table
def many_images() -> Rows:
    rows = [
        [f"{int(count):,}", "{seconds:.0f} s, {megabytes:,} MB".format(**own["map"])]
        for count, own in load("benchmark_many_images").items()
    ]
    return [["Images", "`map`"], *rows]
