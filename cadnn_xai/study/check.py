"""Every test that needs no concepts, on any classifier."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from ..audit.checklist import FOR_EXPLAINERS, keys_needing
from ..audit.evaluate import FEWEST_IMAGES, audit_of, subject_of, with_shared_copies
from ..audit.exhibits.content import choose_exhibits
from ..audit.findings import FAILED, LEVELS, NOTE, Severity, any_as_bad
from ..audit.results import Checked, Comparison
from ..data.dataset import ConceptDataset
from ..data.sources import Source
from ..errors import InputError, listing, require_choice, require_seed
from ..explainer.plain import knowing_what_is_familiar, plain_explainer
from ..io.files import PathLike, check_destination, staged, write_json
from ..io.progress import log
from ..report.page import write_page

_NOT_OF_CLASSIFIERS = {"reading", "concepts", "left_out", "fingerprint", *keys_needing(FOR_EXPLAINERS)}


def classes_only(
    data: ConceptDataset | PathLike, test: ConceptDataset | PathLike | None, reading: dict[str, Any]
) -> tuple[ConceptDataset, ConceptDataset | None]:
    """The images that a model has seen, and any that it has not."""
    if isinstance(data, ConceptDataset) and isinstance(test, ConceptDataset | None):
        if given := [name for name, value in reading.items() if value]:
            raise InputError(f"{listing(given)} say how to read files, but the data is loaded already. Leave them out.")
        return data, test
    if not isinstance(data, str | Path) or not isinstance(test, str | Path | None):
        raise InputError("Give `data` and `test` both as paths, or both as a ConceptDataset.")
    return Source(str(data), test=test, classes_only=True, **reading).parts().seen_and_unseen()


def check(
    model: Any,
    data: ConceptDataset | PathLike,
    test: ConceptDataset | PathLike | None = None,
    *,
    output: PathLike | None = None,
    classes: Sequence[str] | None = None,
    class_column: str | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    minus_one: str | None = None,
    corrections: Sequence[PathLike] = (),
    images: PathLike | None = None,
    image_shape: Sequence[int | None] | None = None,
    resize: str | None = None,
    white_level: int | None = None,
    masks: str | None = None,
    crop_to_masks: bool = False,
    preprocessing: str | None = None,
    class_scores: str | None = None,
    model_output: str | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,
    title: str | None = None,
    fail_on: Severity | None = None,
    force: bool = False,
    seed: int = 0,
) -> Checked:
    """Find out whether a classifier takes shortcuts, and where it fails. It needs no concepts and no ontology.

    `trust` is the answer, and `findings` the grounds for it. `docs/json.md` defines every key of the result.

    Args:
        model: as in `fit_mappings`, which also has the options from `preprocessing` to `safe_mode`.
        data: a folder for each class, a folder with `train/` and `test/`, a table, or a `ConceptDataset`. The options
            from `classes` to `crop_to_masks` say how to read it, as in `load_dataset`.
        test: images that the model was not trained on. These are then scored, and `data` is the training images.
        output: a folder for `report.html` and `results.json`. `force` allows one that already holds files.
        title: what the report calls the data.
        fail_on: raise `SystemExit(3)`, once any output is written, if a finding has this level or a worse one.

    >>> import cadnn_xai as cx
    >>> train, test = (part.subset(slice(1_000)) for part in cx.load_fashion_mnist())
    >>> result = cx.check(cx.fit_classifier(train, backbone="mlp", epochs=4), train, test)
    >>> result["images"], result["class_accuracy"]["low"] > 0.9, result["leaks"]["pairs"]
    (1000, True, [])
    """
    require_seed(seed)
    require_choice("level", fail_on or NOTE, LEVELS)
    if output:
        check_destination(output, force)
    scored = data if test is None else test
    title = title or (Path(scored).resolve().name if isinstance(scored, str | Path) else "your data")
    reading: dict[str, Any] = {"classes": classes, "class_column": class_column, "group": group, "ignore": ignore}
    reading |= {"corrections": corrections, "images": images, "minus_one": minus_one}
    reading |= {"image_shape": image_shape, "resize": resize, "white_level": white_level}
    reading |= {"masks": masks, "crop_to_masks": crop_to_masks}
    data, test = classes_only(data, test, reading)
    if len(test or data) < FEWEST_IMAGES:
        raise InputError(f"A check needs at least {FEWEST_IMAGES} images, but has {len(test or data)}. Give more.")
    explainer, data, test = plain_explainer(
        model, data, test, preprocessing=preprocessing, class_scores=class_scores, model_output=model_output,
        custom_objects=custom_objects, safe_mode=safe_mode,
    )  # fmt: skip
    given, train = (data, None) if test is None else (test, data)
    if train is not None:
        given, train = with_shared_copies(given, train)
        explainer = knowing_what_is_familiar(explainer, train, seed)
    subject = subject_of(explainer, given, train, seed=seed)
    audit = audit_of(subject)
    result = cast(Checked, {key: value for key, value in audit.items() if key not in _NOT_OF_CLASSIFIERS})
    if output:
        log.info("Writing the report")
        results: Comparison = {"title": title, "seeds": [seed], "methods": {"model": [audit]}}
        scores = {"model": subject.held_out.sample.outputs}
        exhibits = choose_exhibits(
            results, {"model": explainer}, subject.scored.data, browsed=given, given=given, train=train, scores=scores
        )
        with staged(output, force) as draft:
            write_json(draft / "results.json", result)
            write_page(draft, results, exhibits)
    if any_as_bad(result["findings"], fail_on):
        raise SystemExit(FAILED)
    return result
