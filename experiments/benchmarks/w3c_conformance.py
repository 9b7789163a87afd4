"""The W3C OWL Working Group's test cases for OWL 2 DL under the direct semantics, put to the fast engine.

--cases is their export as one RDF file, such as all.rdf in phillord/hermit-reasoner. An entailment is checked by adding
a denial of each axiom of the conclusion in turn. A conclusion that cannot be denied by assertions is `not posed`: it
is about anonymous individuals, keys, datatypes or data properties as such, which the product is never asked about.
"""

import tempfile
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise, permutations
from pathlib import Path

import rdflib
from measuring import flags, save

from cadnn_xai.errors import InputError
from cadnn_xai.logic.deadline import Deadline, OutOfTime
from cadnn_xai.logic.engine.subset_solver import SubsetSolver
from cadnn_xai.logic.owl import hermit
from cadnn_xai.logic.owl.documents import document_of
from cadnn_xai.logic.owl.loading import Loader
from cadnn_xai.logic.owl.store import OwlStore
from cadnn_xai.logic.owl.structure import ANY_LITERAL, THING, Node, OwlContent, parts_of
from cadnn_xai.logic.owl.syntaxes.functional import write_functional
from cadnn_xai.logic.owl.translation import Translator

TEST = rdflib.Namespace("http://www.w3.org/2007/OWL/testOntology#")
X, Y, Z, *OTHERS = (("NamedIndividual", f"urn:fresh#n{n}") for n in range(20))
LINK, NO_LINK = "ObjectPropertyAssertion", "NegativeObjectPropertyAssertion"


class NotPosed(Exception):
    pass


def outside(inner: Node, outer: Node) -> list[Node]:
    return [("ClassAssertion", inner, X), ("ClassAssertion", ("ObjectComplementOf", outer), X)]


def denials(axiom: Node) -> list[list[Node]]:
    """The axiom is entailed if none of these sets of assertions can be added."""
    kind, *parts = axiom
    if any(part[0] in ("AnonymousIndividual", "Unreadable") for part in parts_of(axiom)):
        raise NotPosed
    first, last, side = parts[0], parts[-1], "Data" if "Data" in kind else "Object"
    anything = ANY_LITERAL if side == "Data" else THING
    match kind:
        case "SubClassOf":
            return [outside(*parts)]
        case "EquivalentClasses":
            return [outside(*pair) for pair in permutations(parts, 2)]
        case "DisjointClasses":
            return [[("ClassAssertion", member, X) for member in pair] for pair in combinations(parts, 2)]
        case "ClassAssertion":
            return [[(kind, ("ObjectComplementOf", first), last)]]
        case "ObjectPropertyAssertion" | "DataPropertyAssertion":
            return [[(f"Negative{kind}", *parts)]]
        case "NegativeObjectPropertyAssertion" | "NegativeDataPropertyAssertion":
            return [[(kind.removeprefix("Negative"), *parts)]]
        case "SameIndividual" | "DifferentIndividuals":
            other = "SameIndividual" if kind[0] == "D" else "DifferentIndividuals"
            return [[(other, *pair)] for pair in combinations(parts, 2)]
        case "ObjectPropertyDomain" | "DataPropertyDomain":
            return [outside((f"{side}SomeValuesFrom", first, anything), last)]
        case "ObjectPropertyRange" | "DataPropertyRange":
            return [outside(THING, (f"{side}AllValuesFrom", *parts))]
        case "FunctionalObjectProperty" | "FunctionalDataProperty":
            return [outside(THING, (f"{side}MaxCardinality", 1, first, anything))]
        case "SubObjectPropertyOf":
            chain = first[1:] if first[0] == "ObjectPropertyChain" else [first]
            path = [(LINK, link, *ends) for link, ends in zip(chain, pairwise(OTHERS), strict=False)]
            return [[*path, (NO_LINK, last, OTHERS[0], OTHERS[len(chain)])]]
        case "EquivalentObjectProperties":
            return [[(LINK, one, X, Y), (NO_LINK, other, X, Y)] for one, other in permutations(parts, 2)]
        case "DisjointObjectProperties":
            return [[(LINK, link, X, Y) for link in pair] for pair in combinations(parts, 2)]
        case "InverseFunctionalObjectProperty":
            return [[(LINK, first, X, Z), (LINK, first, Y, Z), ("DifferentIndividuals", X, Y)]]
        case "SymmetricObjectProperty":
            return [[(LINK, first, X, Y), (NO_LINK, first, Y, X)]]
        case "TransitiveObjectProperty":
            return [[(LINK, first, X, Y), (LINK, first, Y, Z), (NO_LINK, first, X, Z)]]
    raise NotPosed


def read(graph: rdflib.Graph, case: rdflib.term.Node, role: str, folder: Path) -> OwlContent:
    text = graph.value(case, TEST[f"rdfXml{role}Ontology"]) or graph.value(case, TEST[f"fs{role}Ontology"])
    entries = []
    for number, imported in enumerate(graph.objects(case, TEST.importedOntology)):
        (folder / f"{number}.owl").write_text(graph.value(imported, TEST.rdfXmlInputOntology), encoding="utf-8")
        entries.append(f'<uri name="{graph.value(imported, TEST.importedOntologyIRI)}" uri="{number}.owl"/>')
    (folder / "catalog-v001.xml").write_text(f"<catalog>{''.join(entries)}</catalog>")
    return Loader(folder, {}, False).load(document_of(str(text).encode(), role, "http://example.org/case"))


def is_consistent(premise: OwlContent, more: list[Node], deadline: Deadline) -> bool:
    text = write_functional(OwlContent([*premise.axioms, *more], {("Class", "urn:fresh#Class")}))
    store = OwlStore(document_of(text.encode(), "case", "urn:case"), {})
    solver = SubsetSolver(store.axioms, (), store, True)
    return solver.test_literals(frozenset(), deadline).satisfiable


def outcome(graph: rdflib.Graph, case: rdflib.term.Node, kind: str, seconds: float, folder: Path) -> str:
    try:
        premise, deadline = read(graph, case, "Premise", folder), Deadline(seconds)
        if "Entailment" not in kind:
            is_right = is_consistent(premise, [], deadline) == (kind == "Consistency")
        else:
            conclusion = read(graph, case, "Conclusion" if kind[0] == "P" else "NonConclusion", folder)
            tests = [denial for axiom in conclusion.axioms if axiom not in premise.axioms for denial in denials(axiom)]
            is_right = any(is_consistent(premise, denial, deadline) for denial in tests) == (kind[0] == "N")
    except InputError:
        return "refused"
    except NotPosed:
        return "not posed"
    except OutOfTime:
        return "undecided"
    return "right" if is_right else "wrong"


def tests_of(graph: rdflib.Graph) -> Iterator[tuple[str, rdflib.term.Node, str]]:
    for case in sorted(graph.subjects(TEST.species, TEST.DL)):
        for kind in ("Consistency", "Inconsistency", "PositiveEntailment", "NegativeEntailment"):
            if (case, rdflib.RDF.type, TEST[f"{kind}Test"]) in graph and (case, TEST.semantics, TEST.DIRECT) in graph:
                yield str(graph.value(case, TEST.identifier)), case, kind


if __name__ == "__main__":
    settings = flags(__doc__, cases="all.rdf", time_limit=10.0, only="")
    graph = rdflib.Graph().parse(vars(settings).pop("cases"), format="xml")
    warnings.simplefilter("ignore")
    counts, others, cases, longest = defaultdict(Counter), defaultdict(list), set(), 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for name, case, kind in (test for test in tests_of(graph) if settings.only in test[0]):
            hermit.consistent([], Translator([]), Deadline(600))  # Java starts again after each time limit
            started = time.monotonic()
            verdict = outcome(graph, case, kind, settings.time_limit, Path(scratch))
            longest = max(longest, seconds := time.monotonic() - started)
            counts[kind][verdict] += 1
            cases.add(name)
            if verdict != "right":
                others[verdict].append(f"{name} ({kind})")
                print(verdict, name, kind, f"{seconds:.1f} s", flush=True)
    results = {"cases": len(cases), "counts": counts, "longest_seconds": round(longest, 1), "not_right": others}
    save("benchmark_w3c_conformance", settings, results)
