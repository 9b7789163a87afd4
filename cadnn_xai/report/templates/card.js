// One image's card: its pictures, its reasons, and the proof as a diagram.

/** With independent classes, a card has an answer for each that holds. */
const answersOf = card => [card, ...card.also];

const suggestedNames = ({ suggested }) => suggested.map(([name]) => name);

/** The classes that a card predicts, the concepts that its reasons cite, and the labels that it would change. */
function involvedIn(row) {
  const { predicted, cited } = method().cards[row], suspects = (content.suspects ?? []).filter(suspect => suspect.row === +row);
  return [...predicted, ...cited, ...suspects.flatMap(suggestedNames)];
}

function tagsOf(row) {
  const card = method().cards[row];
  return [
    [...new Set(answersOf(card).map(({ status }) => status))].filter(Boolean).map(status => tag(status, status)),
    isWrong(row) && tag("differs from its label", "wrong"),
    card.unfamiliar && tag("unfamiliar", "alert"),
    card.overruled.length > 0 && tag("overruled", "alert"),
    problemTag(involvedIn(row)),
  ];
}

const scored = (card, name) => `${names[name]} (${percent(scoresOf(card).get(name))})`;

/** The target, and beside it any other independent classes that hold. */
function prediction(card) {
  const target = names.indexOf(card.target), others = card.predicted.filter(name => name !== target);
  if (!scoresOf(card).has(target)) return card.target;
  return [target, ...(card.predicted.includes(target) ? others : [])].map(name => scored(card, name)).join(", ");
}

/** The picture, with a ring where a concept was read. */
function placeOf(row, name) {
  const place = method().cards[row].places?.[name];
  if (!place) return false;
  const ring = h("span.ring"), [left, top] = place.map(share => `${Math.round(100 * share)}%`);
  Object.assign(ring.style, { left, top });
  return framed(content.images[row].picture, `${names[name]} was read ${left} across and ${top} down`, ring);
}

/** What was seen on the left, and on the right what follows from it, down to the class or its denial. */
function proof(row, answer, reason) {
  const card = method().cards[row], scores = scoresOf(card);
  const seen = reason.seen.map(([name, holds]) =>
    h("li", {}, placeOf(row, name), h(holds ? "span.node" : "span.node.absent", {}, !holds && "not ", nameLink(name),
      ` (${percent(holds ? scores.get(name) : 100 - scores.get(name))})`,
      card.overruled.includes(name) && h("small", {}, "overruled"),
      answer.repairs.includes(name) && h("small", {}, "repaired"),
      card.refuted.includes(name) ? h("small.denied", {}, "refuted") : faultsIn([name]).some(isGrave) && h("small.denied", {}, "known problem"),
      isDenied(row, [name, holds]) && h("small.denied", {}, "the label denies it"))));
  const steps = reason.steps.map(step => h("li.node", {}, step));
  return h("div.proof", { role: "group", ariaLabel: "The proof, from concepts to class" },
    h("ul.seen", {}, seen.length ? seen : h("li", {}, h("span.node.absent", {}, "the ontology alone"))),
    h("span.arrow"),
    h("ol.inferred", {}, steps, h(answer.refutes ? "li.node.goal.refutes" : "li.node.goal", {}, answer.conclusion)));
}

function reasonParts(row, answer, reason, index) {
  const axioms = reason.axioms.map(axiom => h("li", {}, h("code", {}, method().axioms[axiom])));
  const rules = [h("ul", {}, axioms), reason.moreAxioms > 0 && note(`And ${reason.moreAxioms} more.`)];
  const opening = answer.repairs.length > 0 && h("em", {}, "Once repaired: ");
  if (index) return h("details", {}, h("summary", {}, "Also: ", reason.text), proof(row, answer, reason), rules);
  return [
    h("p.reason", {}, opening, reason.text),
    proof(row, answer, reason),
    h("details.note", {}, h("summary", {}, `The ${count(axioms.length + reason.moreAxioms, "axiom")} of this proof`), rules),
  ];
}

function cardPictures(row) {
  const image = content.images[row], card = method().cards[row], scores = scoresOf(card);
  const hasOriginal = image.original !== undefined;
  const maps = card.maps.map(([name, map]) => {
    const tint = h("img.tint", { src: content.pictures[map], alt: `Map of ${names[name]}` });
    return captioned(framed(image.picture, "", tint), `Map of ${names[name]}, score ${percent(scores.get(name))}`);
  });
  return [
    h("div.pictures", {},
      h("figure.main", {}, framed(image.original ?? image.picture, image.name)),
      hasOriginal && captioned(framed(image.picture, ""), "As the network gets it"),
      maps),
    maps.length > 0 && note(card.places ? "Each concept was read where its map is orange. A ring marks the peak."
      : "Hiding an orange region lowers the score, and hiding a blue one raises it. A grey map has no region that matters alone."),
  ];
}

function cardHeading(row) {
  const image = content.images[row], card = method().cards[row];
  const isAsked = card.predicted.length > 0 && !card.predicted.includes(names.indexOf(card.target));
  return [
    card.lead && h(card.review.length ? "p.lead.needed" : "p.lead", {}, card.lead),
    h("h3", {}, prediction(card), " ", tagsOf(row)),
    note(fileName(row), image.labels && `, labelled ${labelledClasses(row)}`, ".",
      card.status && ` ${isAsked || card.predicted.length > 1 ? card.target : "The prediction"} is ${card.verdict}.`,
      isAsked && ` The network predicts ${card.predicted.map(name => scored(card, name)).join(", ")}.`),
  ];
}

function rivalry({ runnerUp, whyNot, ...card }) {
  const opening = runnerUp !== null && `The runner-up is ${scored(card, runnerUp)}. `;
  return (opening || whyNot) && h("p.why-not", {}, opening, whyNot);
}

const answerParts = (row, answer, notes) =>
  [notes.map(text => h("p.warning", {}, text)), answer.reasons.map((reason, index) => reasonParts(row, answer, reason, index))];

/** The one concept to ask about. Either answer shows what the explanation then is. */
function question({ question: asked }) {
  if (!asked) return false;
  const outcome = h("div.outcome", { role: "status" });
  const buttons = [["Yes", asked.yes], ["No", asked.no]].map(([text, [first, ...rest]], index) =>
    h("button", { ariaPressed: "false", onclick: () => {
      buttons.forEach((button, other) => { button.ariaPressed = String(other === index); });
      outcome.replaceChildren(h("p", {}, h("strong", {}, first)), ...rest.map(line => h("p", {}, line)));
    } }, text));
  return h("div.question", {}, h("p", {}, `It would help most to know whether ${asked.clause}. `, buttons), outcome);
}

function cardReasons(row) {
  const card = method().cards[row], involved = involvedIn(row), hasReasons = answersOf(card).some(answer => answer.reasons.length > 0 && !answer.refutes);
  const problems = method().problems.filter(problem => (problem.ofAllReasons ? hasReasons : faultsIn(involved).includes(problem)));
  const notes = some => some.map(problemNote);
  return [
    notes(problems.filter(isGrave)),
    answerParts(row, card, card.notes),
    card.also.map(answer => [
      h("h3.also", {}, `Also ${scored(card, names.indexOf(answer.target))} `, tag(answer.status, answer.status)),
      answerParts(row, answer, answer.notes.filter(text => !card.notes.includes(text)))]),
    rivalry(card),
    question(card),
    notes(problems.filter(problem => !isGrave(problem))),
    card.caveat && note(card.caveat),
    card.promise && note(card.promise),
  ];
}

const cardParts = row => [cardHeading(row), cardPictures(row), cardReasons(row)];
