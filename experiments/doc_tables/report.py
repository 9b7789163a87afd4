"""The tables of docs/report.md."""

from common import load

from .rows import Rows, table

_HELD = {
    "even": "Control: an even map",
    "changed": "Control: the pixels that differ from the background",
    "probability, grey": "The mapping paper's: probabilities, under grey",
    "probability, grey, squared": "The same, squared",
    "log odds, background": "Log odds, under the background",
    "log odds, background, changed": "**The report's:** the same, squared, on the pixels that change",
}
_SCORES = [(data, score) for data in ("trains", "garments") for score in ("hit", "weight")]
_HEADINGS = [f"{data.title()}: {'peak' if score == 'hit' else score}" for data, score in _SCORES]


def _map_rows(part: str, titles: dict[str, str], form: str) -> Rows:
    found = load("report_maps")[part]
    return [
        [title, *(form.format(**found[data][key][score]) for data, score in _SCORES)] for key, title in titles.items()
    ]


@table
def report_maps() -> Rows:
    return [["Map", *_HEADINGS], *_map_rows("held", _HELD, "{value:.0%} ({low:.0%} to {high:.0%})")]


@table
def report_fills() -> Rows:
    keys = [key for key in load("report_maps")["choosing"]["trains"] if key.endswith(", changed")]
    titles = {key: key.split(", ")[1].capitalize() for key in keys}
    return [["Fill", *_HEADINGS], *_map_rows("choosing", titles, "{value:.0%}")]


@table
def report_queue() -> Rows:
    rows: Rows = [
        [data, noise.capitalize(), f"{own['images']:,}", f"{own['base']:.1%}", f"{own['wrong']} of {own['suspects']}"]
        for data, runs in load("report_queue").items()
        for noise, own in runs.items()
    ]
    return [["Data", "Labels", "Images", "Wrong among all labels", "Wrong among the first suspects"], *rows]


@table
def report_size() -> Rows:
    shown = {
        "classes": ("Classes", "{:,}"),
        "concepts": ("Concepts", "{:,}"),
        "images": ("Images", "{:,}"),
        "megabytes": ("MB", "{:.1f}"),
        "seconds_to_write": ("Seconds to write", "{:.0f}"),
        "seconds_to_open": ("Seconds to open", "{:.1f}"),
    }
    rows: Rows = [
        [name.capitalize(), *(form.format(own[key]) for key, (_, form) in shown.items())]
        for name, own in load("benchmark_report_size").items()
    ]
    return [["Task", *(title for title, _ in shown.values())], *rows]
