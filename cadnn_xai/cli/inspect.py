import dataclasses
import warnings
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .shared import data_flags, flags
from .shared.help import Verb
from .shared.opening import model_for
from .shared.printing import aligned_rows, emit, promise_lines
from .shared.values import truth_values

if TYPE_CHECKING:
    from ..backends.classifier import Classifier
    from ..data.dataset import ConceptDataset
    from ..data.sources import Source

Described = tuple[dict[str, Any], list[str]]
_MOST_CAUSES_SOUGHT = 200
_CHECKED, _UNCHECKED = "It is consistent.", "Only the part that a question needs is checked for consistency."
_MODELS = (".keras", ".h5", ".hdf5", ".pt", ".pth", ".pt2", ".ckpt", ".onnx", ".tflite", ".pkl", ".safetensors", ".pb")
_IN_A_MODELS_FOLDER = ("saved_model.pb", "model.safetensors", "pytorch_model.bin")


def _size(shape: Any) -> str:
    return "x".join(map(str, shape))


def _ontology(path: Path, source: "Source", background: str | None, given: tuple[str, ...]) -> Described:
    from ..errors import InputError
    from ..logic.justify.ontology import Ontology

    ontology = Ontology(path, aliases=source.aliases, skip_missing_imports=source.skip_missing_imports)
    classes, concepts = (listed and ontology.expanded(listed) for listed in (source.classes, source.concepts))
    source = dataclasses.replace(source, classes=classes, concepts=concepts)
    contents = ontology.contents()
    item: dict[str, Any] = {"kind": "ontology", **contents}
    labels = contents["labels"]
    lines = [
        f"An ontology of {contents['axioms']:,} logical axioms. {_CHECKED if contents['checked'] else _UNCHECKED}",
        "Classes: " + ", ".join(n if labels[n] in (None, n) else f"{n} ({labels[n]})" for n in ontology.classes),
        f"Properties: {', '.join(contents['properties']) or 'none'}",
    ]
    if bool(source.classes) != bool(source.concepts):
        raise InputError("To see which concepts are relevant to which classes, give both --classes and --concepts.")
    if source.classes and source.concepts:
        relevant = {name: ontology.relevance(name, source.concepts, background=background) for name in source.classes}
        item |= {"relevance": relevant, "warnings": ontology.unreachable(source.classes, source.concepts)}
        words = {True: "relevant", False: "-", None: "undecided"}
        rows = [
            [concept, *(words[by_concept[concept]] for by_concept in relevant.values())] for concept in source.concepts
        ]
        lines += ["", aligned_rows([["Concept", *source.classes], *rows]), *item["warnings"]]
    if given:
        entailed = ontology.complete_labels(truth_values(given, "--given"))
        item["entailed"] = entailed
        lines += ["", "It follows that: " + ", ".join(n if holds else f"not {n}" for n, holds in entailed.items())]
    return item, lines


def _classifier(model: Any, shape: tuple[int, ...]) -> tuple[str, "Classifier"]:
    from ..backends.doors import unopened
    from ..backends.original import Original

    if isinstance(model, Original):
        return "A model that runs on ONNX Runtime", unopened(model, "none", None, None, True).classifier(shape, "none")
    from ..backends.keras.adapting import with_own_inputs
    from ..backends.keras.classifier import KerasClassifier

    classifier = KerasClassifier.of(with_own_inputs(model, shape, "none"), shape)
    return f"A Keras model of {model.count_params():,} weights", classifier


def _model(name: str, source: "Source", unsafe: bool) -> Described:
    model, source = model_for(name, source, unsafe)
    from ..backends.features import feature_count, is_pooled

    shape = tuple(side or usual for side, usual in zip(source.image_shape or (), (224, 224, 3), strict=True))
    kind, classifier = _classifier(model, shape)
    chosen, layers, rows = classifier.default_layers(), [], [["Path", "Size", "Features", ""]]
    for path, size in classifier.layers.items():
        count = feature_count(size, is_pooled(size, "auto"))
        layers.append({"path": path, "shape": size, "features": count, "default": path in chosen})
        rows.append([path, _size(size), str(count), "read by default" * (path in chosen)])
    heading = f"{kind}. Its layers, for images of {_size(shape)}:"
    return {"kind": "model", "image_shape": shape, "layers": layers}, [heading, aligned_rows(rows)]


def _violations(data: "ConceptDataset") -> list[dict[str, Any]]:
    from ..data.readers.violations import by_cause
    from ..logic.entailment import entailed_labels

    names = (*data.classes, *data.concepts)
    labels = data.labels(names)
    (rows,) = (~entailed_labels(data.ontology, names, labels, [])[1]).nonzero()
    return [
        {
            "cause": cause,
            "images": [] if data.files is None else data.files[violating].tolist(),
            "lines": [] if data.lines is None else data.lines[violating].tolist(),
        }
        for cause, violating in by_cause(data.ontology, names, labels, rows, _MOST_CAUSES_SOUGHT).items()
    ]


def _part(data: "ConceptDataset", title: str) -> Described:
    counts = {
        name: {
            "true": int((column == 1).sum()),
            "false": int((column == 0).sum()),
            "unknown": int((column != column).sum()),
        }
        for names, labels in ((data.classes, data.class_labels), (data.concepts, data.concept_labels))
        for name, column in zip(names, labels.T, strict=True)
    }
    violations = _violations(data)
    broken = sum(len(violation["images"]) for violation in violations)
    groups = None if data.group is None else len(set(data.group))
    agreement = f"{broken:,} rows violate the ontology:" if broken else "Every row agrees with the ontology."
    within = f" in {groups:,} groups" if groups else ""
    lines = [f"{title}{len(data):,} readable images{within}, at {_size(data.images.shape[1:])}. {agreement}"]
    for violation in violations:
        places = (
            f"Lines {', '.join(map(str, violation['lines']))}" if violation["lines"] else ", ".join(violation["images"])
        )
        lines += [f"- {violation['cause']}", f"  {places}"]
    return {
        "images": len(data),
        "counts": counts,
        "groups": groups,
        "violating": broken,
        "violations": violations,
    }, lines


def _marks(data: "ConceptDataset") -> Counter[str]:
    images = [] if data.marked is None else filter(None, data.marked)
    counts: Counter[str] = Counter()
    for mark in (mark for image in images for mark in image.drawing.marks):
        kind = {"box": "boxes", "points": "points"}.get(mark.kind, "masks")
        counts[kind] += len(mark.coordinates) // 2 if kind == "points" else 1
    return counts


def _table(path: Path, source: "Source") -> Described:
    from ..data.readers.bare_classes import ontology_of_folders
    from ..data.readers.images import describe_reading
    from ..data.requirements import doubts
    from ..errors import InputWarning

    source = dataclasses.replace(source, data=str(path.absolute() if path.parent == Path() else path))
    if path.is_dir() and not source.ontology_given():
        source = dataclasses.replace(source, ontology=ontology_of_folders(path, source.classes))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* rows .* violate the ontology", InputWarning)  # listed below, in full
        data, *others = source.parts()
    item, lines = _part(data, "")
    classes = set(data.classes)
    rows = [
        [name, "class" if name in classes else "concept", *counts.values()] for name, counts in item["counts"].items()
    ]
    for name, part in zip(("validation", "test"), others, strict=True):
        if part is not None:
            item[name], part_lines = _part(part, f"{name.title()}: ")
            lines += part_lines
    cautions = doubts(data.ontology, data.classes, data.concepts, data.class_labels, data.concept_labels)
    if not data.concepts:
        cautions.append(
            "There are no concepts. Label some in a table, and draft an ontology with `cadnn-xai ontology`."
        )
    marks = _marks(data)
    item |= {"white_level": data.white_level, "marks": marks}
    item |= {"image_shape": data.images.shape[1:], "resize": data.resize, "warnings": cautions}
    return {"kind": "labels", "classes": data.classes, "concepts": data.concepts, **item}, [
        *lines,
        f"Images are read {describe_reading(data.resize)}.",
        *([f"In those of more than 8 bits, {data.white_level:,} is white."] if data.white_level else []),
        *([f"They have {', '.join(f'{count:,} {kind}' for kind, count in marks.items())}."] if marks else []),
        aligned_rows([["Name", "Role", "True", "False", "Unknown"], *rows]),
        *cautions,
    ]


def _is_table(path: Path) -> bool:
    from ..data.readers.label_files import is_label_file

    return path.is_dir() or path.suffix.lower() == ".txt" or is_label_file(path)


def _explainer(path: Path) -> Described:
    from ..logic.justify.promise import UNPROVED
    from ..manifest import read_manifest

    manifest = read_manifest(path)
    settings = {key: value for key, value in manifest["settings"].items() if key not in ("history", "mappings")}
    kind = f"A {manifest['network']['kind']} explainer" if "network" in manifest else "An exported SavedModel"
    lines = [f"{kind}, in format version {manifest['format_version']}. Its files are whole."]
    listed = {"image_shape": manifest["image_shape"], "classes": manifest["classes"], "concepts": manifest["concepts"]}
    lines += [f"{key}: {', '.join(map(str, names))}" for key, names in listed.items()]
    lines += [f"{key}: {value}" for key, value in settings.items()]
    lines += ["", *promise_lines(manifest["promise"] or UNPROVED)]
    if (evidence := manifest["evidence"]) and "trust" in evidence:
        from ..report.answer import answer_lines

        lines += ["", *answer_lines(evidence)]
    else:
        lines += ["", "It keeps no audit's findings. `cadnn-xai evaluate --keep-evidence` saves a copy that does."]
    return {"kind": "explainer" if "network" in manifest else "export", **manifest}, lines


@click.command("inspect", cls=Verb, first=["--class-column", "--ontology"], example="labels.csv --class-column species")
@click.argument("name", metavar="PATH")
@data_flags.source()
@click.option("--background", metavar="EXPR", help="For relevance: a class that every image is assumed to be in.")
@click.option(
    "--given", multiple=True, metavar="NAME[=VALUE]", help="For an ontology: show the labels that follow from these."
)
@flags.unsafe
@flags.json
def command(
    name: str, source: "Source", background: str | None, given: tuple[str, ...], unsafe: bool, as_json: bool
) -> None:
    """Describe and check an ontology, a model, labelled images or an explainer.

    For an ontology, --classes and --concepts show which concepts are relevant to which classes.
    """
    path = Path(name)
    is_in_folder = any((path / file).is_file() for file in _IN_A_MODELS_FOLDER)
    if (path / "manifest.json").is_file():
        item, lines = _explainer(path)
    elif path.suffix.lower() in _MODELS or is_in_folder or name.startswith("hf://"):
        item, lines = _model(name, source, unsafe)
    elif _is_table(path):
        item, lines = _table(path, source)
    else:
        item, lines = _ontology(path, source, background, given)
    emit(as_json, item, "\n".join(lines))
