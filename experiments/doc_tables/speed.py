"""The tables of times and memory in docs/results.md."""

from statistics import median

from common import load

from .rows import Rows, table

_HEADING: list[object] = ["Script", "Task", "Result"]


def cost(process: dict, clock: str = "cpu_seconds") -> str:
    return f"{process[clock]:,.{0 if process[clock] >= 10 else 1}f} s, {process['megabytes']:,} MB"


def largest(by_size: dict[str, dict]) -> tuple[int, dict]:
    size = max(by_size, key=int)
    return int(size), by_size[size]


def against_scikit_learn(ours: dict, theirs: dict, accuracy: str) -> str:
    return (
        f"{ours['seconds']:.1f} s and {ours[accuracy]:.1%} right; "
        f"scikit-learn {theirs['seconds']:.1f} s and {theirs[accuracy]:.1%}"
    )


@table
def fitting_speed() -> Rows:
    signs, deep = load("benchmark_mapping_signs"), load("benchmark_mapping_training")
    overheads, large = load("benchmark_overheads"), load("benchmark_large_tables")
    page = load("benchmark_report_size")["many names"]
    trains, processes = largest(load("benchmark_many_images"))
    return [
        _HEADING,
        ["`default_compare.py`", "`make compare`, in wall time", cost(load("benchmark_default_compare"), "seconds")],
        [
            "`mapping_signs.py`",
            "Map 47 concepts on 9,149 road signs",
            against_scikit_learn(signs["ours"], signs["scikit-learn"], "all_right"),
        ],
        [
            "",
            "The probes alone, on the same features",
            against_scikit_learn(
                signs["probes_alone"],
                signs["scikit-learn"] | {"seconds": signs["probes_alone"]["scikit_learn_seconds"]},
                "all_right",
            ),
        ],
        [
            "`mapping_training.py`",
            "Train 11 deep mappings on synthetic features",
            against_scikit_learn(deep["span"], deep["scikit_learn"], "accuracy"),
        ],
        ["`many_images.py`", f"Map {trains:,} trains, in wall time", cost(processes["map"], "seconds")],
        ["`overheads.py`", "Train a faithful CADNN", f"{overheads['epoch']['ratio']:.2f} times a plain network's time"],
        ["`large_tables.py`", "Draft an ontology from 100,000 rows of 1,000 classes", cost(large["learn"])],
        ["", "Inspect those rows and their tiny images", cost(large["check_attributes"])],
        [
            "`report_size.py`",
            f"Report on {page['classes']} classes and {page['concepts']} concepts",
            f"{page['seconds_to_write']:.0f} s to write, {page['seconds_to_open']:.1f} s to open",
        ],
    ]


@table
def reasoning_speed() -> Rows:
    peer = load("benchmark_justify_against_peer")
    rows = min(peer["ours"], key=int)  # the peer is timed on the smallest set alone
    concepts, many = largest(load("benchmark_justify_many_concepts")["disjoint"])
    animals = load("benchmark_animals")["probabilities, 3"]
    file, published = next(iter(load("benchmark_published_ontologies").items()))
    return [
        _HEADING,
        [
            "`justify_against_peer.py`",
            f"Justify {int(rows):,} rows on the XTRAINS ontology",
            f"{peer['ours'][rows]['cpu_seconds']:.1f} s; owlexplanation {peer['peer']['seconds']:.0f} s",
        ],
        [
            "`justify_many_concepts.py`",
            f"Justify from {concepts} noisy concepts",
            f"{many['milliseconds_per_image']} ms an image",
        ],
        [
            "`animals.py`",
            "Give three reasons on Animals with Attributes (Lampert et al.)",
            f"{animals['cpu_ms_a_row']:.1f} ms a row",
        ],
        [
            "`published_ontologies.py`",
            f"Answer 40 questions on `{file}`",
            f"{published['all']['cpu_seconds']:.1f} s; {published['complete']} answers are complete",
        ],
    ]


@table
def many_classes_commands() -> Rows:
    run = load("benchmark_many_classes_commands")["with values"]
    explained = run["explain"]
    each = f"{explained['ms_an_image']:.0f} ms and {explained['kilobytes_an_image']['mean']:.0f} KB an image"
    return [
        ["Command", "Result"],
        ["`ontology`", cost(run["ontology"])],
        ["`map`, on 4,000 images", cost(run["map"])],
        ["`explain --json`, on one image", cost(run["explain_one"])],
        [f"`explain --json`, on {sum(explained['statuses'].values()):,} images", f"{cost(explained)}; {each}"],
        ["`evaluate -o`, on those", cost(run["evaluate"])],
    ]


@table
def many_classes_reasoning() -> Rows:
    results = load("benchmark_many_classes_reasoning")
    runs = [(f"Made up, {form}", run) for form in ("plain", "with values") for run in results.pop(form).values()]

    def each(run: dict) -> str:
        return f"{run['ms_an_image']:,.1f} ms, {run['kilobytes_an_image']['mean']:,.0f} KB"

    return [
        ["Table", "Classes", "Attributes", "Loading", "An image", "Cut short", "By the general reasoner"],
        *(
            [
                name,
                run["classes"],
                run["concepts"],
                f"{run['seconds_to_load']:.1f} s",
                each(run),
                f"{run['cut_short'] / sum(run['statuses'].values()):.1%}",
                each(run["reasoner"]) if "reasoner" in run else "",
            ]
            for name, run in [*runs, *((name.title(), run) for name, run in results.items())]
        ),
    ]


@table
def explaining_speed() -> Rows:
    rounds = load("benchmark_streaming_overhead")["cpu"]
    rows: Rows = [["Part", "Task", "Result"]]
    for baseline, task in (
        ("bare", "Explain 10,000 trains, against only classifying them"),
        ("folded", "The same, against an optimised classifier"),
    ):
        ratios = [seconds["joint"] / seconds[baseline] for seconds in rounds]
        ratio = f"{median(ratios):.2f} times as long ({min(ratios):.2f} to {max(ratios):.2f})"
        rows.append(["`overhead`" if baseline == "bare" else "", task, ratio])
    additions = {
        "Added by the mapping networks": ("folded", "network"),
        "Added by the test for unfamiliar images": ("network", "scores"),
        "Added by reasoning, review and streaming": ("scores", "joint"),
    }
    for task, (before, after) in additions.items() if "network" in rounds[0] else ():
        rows.append(["", task, f"{median((times[after] - times[before]) / times['folded'] for times in rounds):.2f}"])
    for position, (count, process) in enumerate(load("benchmark_streaming_growth").items()):
        rows.append(["" if position else "`growth`", f"Explain {int(count):,} garment files", cost(process)])
    *_, (images, stages) = load("benchmark_streaming_stages").items()
    work = sum(stages[stage] for stage in ("decoding", "network", "reasoning"))
    busy = work / max(stages["sending"], stages["receiving"])
    return [
        *rows,
        ["`stages`", f"Explain {images}", f"{work:.1f} ms an image"],
        ["", "Workers that one machine can feed with them", f"At most {busy:.0f}"],
    ]
