// One image's card: its pictures, its reasons, and the proof as a diagram.

function tagsOf(row) {
  const card = method().cards[row];
  return [
    tag(card.status, card.status),
    isWrong(row) && tag("differs from its label", "wrong"),
    card.unfamiliar && tag("unfamiliar", "alert"),
    card.overruled.length > 0 && tag("overruled", "alert"),
  ];
}

function prediction(card) {
  const score = scoresOf(card).get(names.indexOf(card.target));
  return score === undefined ? card.target : `${card.target} (${percent(score)})`;
}

/** What was seen on the left, and on the right what follows from it, down to the class. */
function proof(row, reason) {
  const card = method().cards[row], scores = scoresOf(card);
  const seen = reason.seen.map(([name, holds]) =>
    h("li", {}, h(holds ? "span.node" : "span.node.absent", {}, !holds && "not ", nameLink(name),
      ` ${percent(holds ? scores.get(name) : 100 - scores.get(name))}`,
      card.overruled.includes(name) && h("small", {}, "overruled"),
      isDenied(row, [name, holds]) && h("small.denied", {}, "the label denies it"))));
  const steps = reason.steps.slice(0, -1).map(step => h("li.node", {}, step));
  return h("div.proof", { role: "group", ariaLabel: "The proof, from concepts to class" },
    h("ul.seen", {}, seen.length ? seen : h("li", {}, h("span.node.absent", {}, "the ontology alone"))),
    h("span.arrow"),
    h("ol.inferred", {}, steps, h("li.node.goal", {}, card.target)));
}

function reasonParts(row, reason, index) {
  const axioms = reason.axioms.map(axiom => h("li", {}, h("code", {}, method().axioms[axiom])));
  const rules = [h("ul", {}, axioms), reason.moreAxioms > 0 && note(`And ${reason.moreAxioms} more.`)];
  const opening = method().cards[row].repaired && h("em", {}, "Once repaired: ");
  if (index) return h("details", {}, h("summary", {}, "Also: ", reason.text), proof(row, reason), rules);
  return [
    h("p.reason", {}, opening, reason.text),
    proof(row, reason),
    h("details.note", {}, h("summary", {}, `The ${count(axioms.length + reason.moreAxioms, "axiom")} of this proof`), rules),
  ];
}

function cardPictures(row) {
  const image = content.images[row], card = method().cards[row], scores = scoresOf(card);
  const hasOriginal = image.original !== undefined;
  const maps = card.maps.map(([name, map]) => {
    const tint = h("img.tint", { src: content.pictures[map], alt: `Map of ${names[name]}` });
    return captioned(framed(image.picture, "", tint), `${names[name]} ${percent(scores.get(name))}`);
  });
  return [
    h("div.pictures", {},
      h("figure.main", {}, framed(image.original ?? image.picture, image.name)),
      hasOriginal && captioned(framed(image.picture, ""), "As the network gets it"),
      maps),
    maps.length > 0 && note("Hiding an orange region lowers the score, and hiding a blue one raises it. A grey map has no region that matters alone."),
  ];
}

function cardHeading(row) {
  const image = content.images[row], card = method().cards[row];
  return [
    h("h3", {}, prediction(card), " ", tagsOf(row)),
    note(h("span.file", {}, image.name), image.labels && `, labelled ${labelledClasses(row)}`, `. It is ${card.verdict}.`),
  ];
}

function cardReasons(row) {
  const card = method().cards[row];
  return [
    card.notes.map(text => h("p.warning", {}, text)),
    card.reasons.map((reason, index) => reasonParts(row, reason, index)),
    card.whyNot && h("p.why-not", {}, card.whyNot),
    card.caveat && note(card.caveat),
  ];
}

const cardParts = row => [cardHeading(row), cardPictures(row), cardReasons(row)];
