import subprocess
import sys
from pathlib import Path

import numpy as np

import cadnn_xai as cx

ROOT = Path(__file__).parent.parent
TRAINS = ROOT / "cadnn_xai/data/builtin/bundled/trains.owl"
FASHION = ROOT / "cadnn_xai/data/builtin/bundled/fashion.owl"


def functional(axioms):
    return (
        "Prefix(:=<http://example.org/t#>)\nPrefix(xsd:=<http://www.w3.org/2001/XMLSchema#>)\n"
        "Prefix(owl:=<http://www.w3.org/2002/07/owl#>)\nPrefix(rdfs:=<http://www.w3.org/2000/01/rdf-schema#>)\n"
        f"Ontology(\n{axioms}\n)"
    )


def ontology_of(folder, axioms, **options):
    (folder / "t.ofn").write_text(functional(axioms), encoding="utf-8")
    return cx.Ontology(folder / "t.ofn", **options)


def ladder(rungs):
    """Axioms by which A0 entails Goal in 2 ** rungs ways."""
    steps = [f"SubClassOf(:A{n} :{side}{n}) SubClassOf(:{side}{n} :A{n + 1})" for n in range(rungs) for side in "LR"]
    return " ".join([*steps, f"SubClassOf(:A{rungs} :Goal)"])


def python(code, *arguments, **options):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


LAMPS = "EquivalentClasses(:Alarm ObjectIntersectionOf(:Left :Right)) Declaration(Class(:Spare))"


def lamps(ontology, count=200, seed=0, side=8):
    """Images whose left half, right half and top row are each lit or dark. Alarm is Left and Right."""
    rng = np.random.default_rng(seed)
    lit = rng.random((count, 3)) < (0.7, 0.7, 0.5)
    images = rng.integers(0, 60, (count, side, side, 3))
    images[:, 1:, : side // 2] += 180 * lit[:, 0, None, None, None]
    images[:, 1:, side // 2 :] += 180 * lit[:, 1, None, None, None]
    images[:, :1] += 180 * lit[:, 2, None, None, None]
    names = {"classes": ["Alarm"], "concepts": ["Left", "Right", "Spare"]}
    return cx.ConceptDataset(images.astype(np.uint8), ontology=ontology, concept_labels=lit, **names)


OWL = "http://www.w3.org/2002/07/owl#"
TURTLE = f"""PREFIX : <http://example.org/t#>
PREFIX owl: <{OWL}>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
:Café a owl:Class ; rdfs:subClassOf :B . :B a owl:Class .
"""


def rdf(body, prologue=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>{prologue}
<rdf:RDF xml:base="http://example.org/t" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="{OWL}">{body}</rdf:RDF>"""


DOCUMENTS = {
    "turtle": TURTLE,
    "functional": "# saved by a newer OWL API\n" + functional("# Class: Café\nSubClassOf(:Café :B)"),
    "manchester": "Prefix: : <http://example.org/t#>\nOntology: <http://example.org/t>\n"
    "Class: B\nClass: Café SubClassOf: B",
    "rdf": rdf(
        '<owl:Class rdf:about="&t;Café"><rdfs:subClassOf rdf:resource="#B"/></owl:Class>',
        '<!DOCTYPE rdf:RDF [<!ENTITY t "http://example.org/t#">]>',
    ),
    "owlxml": f'<Ontology xmlns="{OWL}" xml:base="http://example.org/t">'
    '<SubClassOf><Class IRI="#Café"/><Class IRI="#B"/></SubClassOf></Ontology>',
}
