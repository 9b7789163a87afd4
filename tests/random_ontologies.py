"""Random ontologies with datatypes, and whether each reasoner finds that an image can be in their class Q."""

import random
import re
import subprocess
from unittest.mock import patch

from helpers import functional

from cadnn_xai.logic.deadline import Deadline, OutOfTime
from cadnn_xai.logic.engine import subset_solver
from cadnn_xai.logic.locality import Modules
from cadnn_xai.logic.owl.documents import document_of
from cadnn_xai.logic.owl.store import OwlStore

CLASSES = "ABCDE"
DECLARATIONS = (
    " ".join(f"Declaration(Class(:{name}))" for name in CLASSES)
    + " Declaration(ObjectProperty(:r)) Declaration(ObjectProperty(:s)) Declaration(ObjectProperty(:t))"
    + " Declaration(DataProperty(:p)) Declaration(DataProperty(:q))"
    + " Declaration(NamedIndividual(:i)) Declaration(NamedIndividual(:j))"
)
VALUES = [
    '"1"^^xsd:integer',
    '"1"^^xsd:int',
    '"2"^^xsd:integer',
    '"1.0"^^xsd:decimal',
    '"1.0"^^xsd:double',
    '"1.0"^^xsd:float',
    '"2.5"^^xsd:decimal',
    '"1"^^xsd:string',
    '"x"^^xsd:string',
    '"x"@en',
    '"true"^^xsd:boolean',
]
RANGES = [
    "xsd:integer",
    "xsd:string",
    "xsd:boolean",
    'DatatypeRestriction(xsd:integer xsd:minInclusive "2"^^xsd:integer)',
    'DataOneOf("1"^^xsd:integer "x"^^xsd:string)',
    'DataComplementOf(DataOneOf("2"^^xsd:integer))',
]


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.4:
        return ":" + rng.choice(CLASSES)
    one, other = expression(rng, depth - 1), expression(rng, depth - 1)
    simple = rng.choice([":r", ":r", ":s", "ObjectInverseOf(:r)"])
    role, data, count = rng.choice([simple, ":t"]), rng.choice([":p", ":q"]), rng.randint(1, 2)
    return rng.choice(
        [
            f"ObjectComplementOf({one})",
            f"ObjectIntersectionOf({one} {other})",
            f"ObjectUnionOf({one} {other})",
            f"ObjectSomeValuesFrom({role} {one})",
            f"ObjectSomeValuesFrom({role} {one})",
            f"ObjectAllValuesFrom({role} {one})",
            f"Object{rng.choice(['Min', 'Max', 'Exact'])}Cardinality({count} {simple} {one})",
            f"ObjectHasSelf({simple})",
            f"ObjectOneOf(:{rng.choice('ij')})",
            f"ObjectHasValue({role} :i)",
            f"DataHasValue({data} {rng.choice(VALUES)})",
            f"Data{rng.choice(['Some', 'All'])}ValuesFrom({data} {rng.choice(RANGES)})",
            f"Data{rng.choice(['Min', 'Max'])}Cardinality({count} {data} {rng.choice(RANGES)})",
        ]
    )


def axiom(rng):
    one, other, name = expression(rng, 2), expression(rng, 1), ":" + rng.choice(CLASSES)
    if rng.random() < 0.65:
        return rng.choice(
            [
                f"SubClassOf({one} {name})",
                f"SubClassOf({name} {one})",
                f"SubClassOf({one} {other})",
                f"EquivalentClasses({name} ObjectIntersectionOf({one} {other}))",
            ]
        )
    return rng.choice(
        [
            "DisjointClasses(:A :B :C)",
            "DisjointUnion(:E :A :D)",
            "TransitiveObjectProperty(:t)",
            "SubObjectPropertyOf(:r :t)",
            "SubObjectPropertyOf(:r :s)",
            "InverseObjectProperties(:r :s)",
            "SymmetricObjectProperty(:s)",
            "SubObjectPropertyOf(ObjectPropertyChain(:r :s) :t)",
            "FunctionalObjectProperty(:r)",
            "ReflexiveObjectProperty(:s)",
            "InverseFunctionalObjectProperty(:r)",
            "IrreflexiveObjectProperty(:r)",
            "AsymmetricObjectProperty(:r)",
            "DisjointObjectProperties(:r :s)",
            f"ObjectPropertyDomain(:r {other})",
            f"ObjectPropertyRange(:r {other})",
            "FunctionalDataProperty(:p)",
            f"DataPropertyRange(:p {rng.choice(RANGES)})",
            f"DataPropertyDomain(:p {name})",
            "SubDataPropertyOf(:p :q)",
            "DisjointDataProperties(:p :q)",
            f"ClassAssertion({other} :i)",
            "SameIndividual(:i :j)",
            "DifferentIndividuals(:i :j)",
            "ObjectPropertyAssertion(:r :i :j)",
            "NegativeObjectPropertyAssertion(:r :i :j)",
            f"DataPropertyAssertion(:p :i {rng.choice(VALUES)})",
            "HasKey(:A () (:p))",
        ]
    )


def data_range(rng, depth=1):
    if depth and rng.random() < 0.35:
        one, other = data_range(rng, depth - 1), data_range(rng, depth - 1)
        return rng.choice(
            [f"DataComplementOf({one})", f"DataUnionOf({one} {other})", f"DataIntersectionOf({one} {other})"]
        )
    kind = rng.choice(["integer", "integer", "decimal", "double", "float"])
    low, high = sorted(rng.randint(0, 3) for _ in range(2))
    bounds = [
        f'xsd:{edge}{rng.choice(["In", "Ex"])}clusive "{n}"^^xsd:{kind}' for edge, n in (("min", low), ("max", high))
    ]
    return rng.choice(
        [
            "xsd:" + rng.choice(["integer", "decimal", "nonNegativeInteger", "byte", "double", "float"]),
            "xsd:" + rng.choice(["string", "boolean", "dateTime", "anyURI"]),
            f"DatatypeRestriction(xsd:{kind} {' '.join(rng.sample(bounds, rng.randint(1, 2)))})",
            f'DatatypeRestriction(xsd:string xsd:{rng.choice(["minLength", "maxLength"])} "{high}"^^xsd:integer)',
            f"DataOneOf({' '.join(rng.sample(VALUES, rng.randint(1, 3)))})",
        ]
    )


def data_restriction(rng):
    link = rng.choice([":p", ":p", ":q"])
    return rng.choice(
        [
            f"DataHasValue({link} {rng.choice(VALUES)})",
            f"DataSomeValuesFrom({link} {data_range(rng)})",
            f"DataAllValuesFrom({link} {data_range(rng)})",
            f"Data{rng.choice(['Min', 'Max'])}Cardinality({rng.randint(1, 3)} {link} {data_range(rng)})",
        ]
    )


def question(seed):
    """Axioms, of which the last few say what Q is. About half name no individual, so that the chase gets its turn."""
    rng, axioms = random.Random(seed), []
    is_plain, count = rng.random() < 0.5, rng.randint(4, 10)
    while len(axioms) < count:
        if not re.search(r":[ij]\b|HasKey", drawn := axiom(rng)) or not is_plain:
            axioms.append(drawn)
    about_data = [data_restriction(rng) for _ in range(rng.choice([0, 2, 2, 3]))]
    about_links = [drawn for _ in range(rng.randint(0, 2)) if not re.search(r":[ij]\b", drawn := expression(rng, 2))]
    return [*axioms, f"SubClassOf(:{rng.choice(CLASSES)} {data_restriction(rng)})"] + [
        f"SubClassOf(:Q {restriction})" for restriction in (*about_data, *about_links)
    ]


def text_of(axioms):
    return functional("\n".join([DECLARATIONS, "Declaration(Class(:Q))", *axioms]))


def our_verdicts(axioms, seconds=10):
    """By engine, None where it could not tell. `chase` is the fast engine, treating the ontology as a large one."""
    store = OwlStore(document_of(text_of(axioms).encode(), "random", "urn:random"), {})
    image = store.parse("Q")

    def can_hold(chosen, literals, deadline):
        solver = subset_solver.SubsetSolver(chosen, [image], store, True)
        return solver.test_literals(frozenset(solver.literal(0, holds) for holds in literals), deadline).satisfiable

    def fast(deadline):
        module = Modules(store.general, store.assertions).for_question([image])
        return can_hold(store.axioms, [], deadline) and can_hold(module, [True], deadline)

    def chase(deadline):
        with patch.multiple(subset_solver, _MOST_SEARCHED_AXIOMS=-1, _MOST_NOT_HORN=1):
            return can_hold(store.axioms, [True], deadline)

    def hermit(deadline):
        return store.consistent(store.axioms, [(image, True)], deadline)

    verdicts = {}
    for engine in (fast, hermit, *([] if any(formula.names_individuals for formula in store.axioms) else [chase])):
        try:
            verdicts[engine.__name__] = engine(Deadline(seconds))
        except OutOfTime:
            verdicts[engine.__name__] = None
    return verdicts


def konclude_verdicts(ontologies, folder, seconds=5):
    """None where it crashed or hung. It is slow to start, so several go in one OWLlink request."""
    requests, (asked, answered) = [], (folder / name for name in ("request.xml", "response.xml"))
    for number, axioms in enumerate(ontologies):
        (path := folder / f"{number}.ofn").write_text(text_of([*axioms, "ClassAssertion(:Q :image)"]), encoding="utf-8")
        name = f'kb="urn:kb{number}"'
        requests.append(f'<CreateKB {name}/><LoadOntologies {name}><OntologyIRI IRI="file:{path}"/></LoadOntologies>')
        requests.append(f"<IsKBSatisfiable {name}/>")
    asked.write_text(f'<RequestMessage xmlns="http://www.owllink.org/owllink#">{"".join(requests)}</RequestMessage>')
    answered.write_text("")
    try:
        command = ["Konclude", "owllinkfile", "-w", "2", "-i", asked, "-o", answered]
        printed = subprocess.run(command, capture_output=True, timeout=seconds, check=False).stdout
    except subprocess.TimeoutExpired as error:
        printed = error.stdout or b""
    assert b"{error}" not in printed, printed
    if len(responses := re.findall(r'<BooleanResponse result="(true|false)"', answered.read_text())) == len(ontologies):
        return [response == "true" for response in responses]
    failed = min(max(printed.count(b"Preprocessing ontology") - 1, 0), len(ontologies) - 1)
    before, after = (
        konclude_verdicts(batch, folder) if batch else [] for batch in (ontologies[:failed], ontologies[failed + 1 :])
    )
    return [*before, None, *after]
