"""The tables of docs/many-images.md."""

from statistics import median

from common import load

from .rows import Rows, table

_STAGES = ("decoding", "network", "reasoning")
_TEN_MILLION = 10_000_000


@table
def streaming_overhead() -> Rows:
    found = load("benchmark_streaming_overhead")
    titles = {
        "bare": "The bare classifier",
        "folded": "The bare classifier, folded",
        "threshold": "Explaining, by thresholds",
        "joint": "Explaining, jointly with three reasons",
    }

    def cost(rounds: list[dict[str, float]], name: str) -> str:
        seconds, ratios = [own[name] for own in rounds], [own[name] / own["bare"] for own in rounds]
        against = f", {median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})" if name != "bare" else ""
        return f"{median(seconds):.1f} s{against}"

    rows: Rows = [[title, *(cost(own, name) for own in found.values())] for name, title in titles.items()]
    return [["10,000 trains", *({"wall": "Wall time", "cpu": "CPU time"}[clock] for clock in found)], *rows]


@table
def streaming_growth() -> Rows:
    rows: Rows = [
        [f"{int(count):,}", f"{own['cpu_seconds']:.0f}", f"{own['megabytes']:,}"]
        for count, own in load("benchmark_streaming_growth").items()
    ]
    return [["Files", "CPU seconds", "Peak MB"], *rows]


@table
def ten_million_images() -> Rows:
    found = load("benchmark_streaming_stages")
    columns = [
        [
            *(f"{own[stage]:.2f}" for stage in (*_STAGES, "sending", "receiving")),
            f"{sum(own[stage] for stage in _STAGES) * _TEN_MILLION / 3.6e6:.0f}",
            *(f"{own[size] * _TEN_MILLION / 1e9:.0f}" for size in ("file_bytes", "answer_bytes")),
            f"{own['receiving'] * _TEN_MILLION / 6e4:.0f}",
            f"{sum(own[stage] for stage in _STAGES) / max(own['sending'], own['receiving']):.0f}",
        ]
        for own in found.values()
    ]
    titles = [
        *(f"A worker's {stage}, ms an image" for stage in _STAGES),
        "The caller's reading of the file, ms",
        "The caller's writing of the answer, ms",
        "**Ten million:** workers' core-hours",
        "GB of images",
        "GB of JSON Lines",
        "The caller's minutes",
        "Workers that one caller can keep busy, at most",
    ]
    return [["", *map(str.capitalize, found)], *map(list, zip(titles, *columns, strict=True))]
