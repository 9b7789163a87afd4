"""Pages about a network that ignores colour, on labels with known mistakes."""

from pathlib import Path

import numpy as np
from helpers import lamps

import cadnn_xai as cx
from cadnn_xai.audit.evaluate import audit_of, subject_of
from cadnn_xai.audit.exhibits.content import choose_exhibits
from cadnn_xai.audit.exhibits.gallery import gallery
from cadnn_xai.report.page import write_report
from cadnn_xai.report.rendering import gallery_html

SHAPES, OVERRIDE = ["Round", "Square", "Star", "Cross"], "\u202e"
CONCEPTS = ["RedLamp", "Right", *SHAPES]
RULES = f"""
    EquivalentClasses(:Alarm ObjectIntersectionOf(:Armed ObjectComplementOf(:Star)))
    EquivalentClasses(:Armed ObjectIntersectionOf(:RedLamp :Right))
    EquivalentClasses(:Quiet ObjectComplementOf(:Alarm))
    DisjointClasses(:{" :".join(SHAPES)})"""
LABELS = "view=queue&list=labels"


def signals(ontology, count, seed):
    """White lamps under a mark whose place is the shape. Unlike the ontology, the classes take no notice of a star."""
    lit, shapes = lamps(ontology, count, seed), np.random.default_rng(seed + 9).integers(4, size=count)
    images, sides = lit.images, lit.concept_labels[:, :2]
    images[:, 0] = 255 * np.eye(4, dtype=np.uint8)[shapes].repeat(2, axis=1)[..., None]
    return cx.ConceptDataset(
        images,
        ontology=ontology,
        classes=["Alarm", "Quiet"],
        class_labels=1 - sides.all(axis=1),
        concepts=CONCEPTS,
        concept_labels=np.hstack([sides, np.eye(4)[shapes]]),
    )


def starred(data):
    """The last image whose class the ontology denies."""
    return np.flatnonzero((data.class_labels[:, 0] == 1) & (data.images[:, 0, 4, 0] == 255))[-1]


def report_page(folder, explainer, data, name="mapped", title="signals", browsed=None, **options):
    subject = subject_of(explainer, data, None, **options)
    results, scored = {"title": title, "seeds": [0], "methods": {name: [audit_of(subject)]}}, subject.scored.data
    write_report(folder, results, choose_exhibits(results, {name: explainer}, scored, browsed=browsed or data))
    return folder / "report.html"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def entry(page, row):
    return page.locator(f'.entry[data-row="{row}"]')


def cards_page(explainer, data, folder, explanation, name="photo.png"):
    html = gallery_html(*gallery(explainer, data.images[:1], [explanation], [Path("/home/someone/photos") / name], {}))
    (folder / "cards.html").write_text(html, encoding="utf-8")
    return folder / "cards.html"
