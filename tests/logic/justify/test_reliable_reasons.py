"""A network's reasons come in the order of their reliability, and those that cite a doubted concept come last."""

import pytest
from helpers import ontology_of

import cadnn_xai as cx
from cadnn_xai.logic.justify.doubts import DOUBTS, doubts_after

SHORT_AND_LONG = "SubClassOf(:A :X) SubClassOf(ObjectIntersectionOf(:B :C) :X)"


def first_reason(folder, scores, evidence=None, **options):
    ontology = ontology_of(folder, SHORT_AND_LONG)
    justifier = cx.Justifier(ontology, classes=["X"], concepts=list("ABC"), class_scores="sigmoid", **options)
    return justifier.knowing(evidence, None).explain({"classes": [[0.9]], "concepts": [scores]})[0].arguments[0]


@pytest.mark.parametrize("reasons", [1, 3, "all"])
def test_a_longer_reason_leads_only_if_it_is_clearly_more_reliable(tmp_path, reasons):
    assert first_reason(tmp_path, [0.7, 0.99, 0.99], reasons=reasons).justification.observations == ("B", "C")
    assert first_reason(tmp_path, [0.99, 1, 1], reasons=reasons).justification.observations == ("A",)


@pytest.mark.parametrize("doubt", DOUBTS)
def test_a_doubted_concept_is_cited_only_if_it_must_be_and_is_marked(tmp_path, doubt):
    options = {"reasons": 1, "evidence": {"follow_rate": None, "refuted": {"A": doubt}}}
    assert first_reason(tmp_path, [1, 0.6, 0.6], **options).justification.observations == ("B", "C")
    assert f"({DOUBTS[doubt].mark})" in first_reason(tmp_path, [1, 0, 0], **options).text


@pytest.mark.parametrize(
    ("level", "earlier", "kept"),
    [
        ("serious", {}, {"Red": "colour"}),
        ("doubt", {}, {"Red": "colour in doubt"}),
        ("doubt", {"Red": "colour"}, {"Red": "colour"}),
        (None, {"Red": "colour"}, {}),
    ],
)
def test_an_ignored_edit_refutes_a_colour_until_a_test_clears_it(level, earlier, kept):
    findings = [{"kind": "colour", "concept": "Red", "level": level}] if level else []
    assert doubts_after({"concepts": {"Red": {}, "Round": {}}, "findings": findings}, earlier) == kept


def test_a_far_longer_reason_is_left_to_the_json(tmp_path):
    names = [f"C{number}" for number in range(10)]
    ontology = ontology_of(tmp_path, f"SubClassOf(:A :X) SubClassOf(ObjectIntersectionOf(:{' :'.join(names)}) :X)")
    justifier = cx.Justifier(ontology, classes=["X"], concepts=["A", *names], class_scores="sigmoid")
    (answer,) = justifier.explain({"classes": [[1]], "concepts": [[1] * 11]})
    assert len(answer.arguments) == 2 and "C0" not in str(answer) and "The JSON lists 1 more" in str(answer)
