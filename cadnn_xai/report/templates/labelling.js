// The second step: a yes or a no for each concept, image by image.
// Neither the class nor any score is shown here, since they would sway the answers that are meant to test them.

const ANSWERS = [["y", "Yes", "1"], ["n", "No", "0"], ["s", "Can't tell", "?"]];
const ROWS = content.images.map((_, row) => row), FIRST = Math.min(content.first, ROWS.length);
const firstOpen = row => concepts().findIndex(concept => !answerOf(row, concept));
const isFinished = row => concepts().length > 0 && firstOpen(row) < 0;
const isLabelled = row => concepts().some(concept => ["0", "1"].includes(answerOf(row, concept)));

/** `opened` is the image and the question. An undo returns there. */
function goTo(row, question = Math.max(firstOpen(row), 0)) {
  if (!content.images[row] || !concepts()[question]) return;
  opened = { row, question };
  remember({ at: row + 1 });
  showWork();
}

function answer(value, question = opened.question) {
  const { row } = opened, wasFinished = isFinished(row);
  opened = { row, question };
  amend(row, { changes: [...new Map(workOn(row).changes).set(concepts()[question].id, value)] });
  const next = concepts().findIndex((concept, index) => index > question && (wasFinished || !answerOf(row, concept)));
  if (next >= 0) goTo(row, next);
  else goTo(isFinished(row) && content.images[row + 1] ? row + 1 : row);
}

const returnTo = where => where && goTo(where.row, where.question);
const LABELLING_KEYS = {
  ...Object.fromEntries(ANSWERS.map(([key, , value]) => [key, () => answer(value)])),
  j: () => goTo(opened.row + 1),
  k: () => goTo(opened.row - 1),
  ArrowDown: () => goTo(opened.row, opened.question + 1),
  ArrowUp: () => goTo(opened.row, opened.question - 1),
  u: () => returnTo(undo()),
};

function questionLine(concept, index) {
  const buttons = ANSWERS.map(([key, text, value]) => live(keyed(key, text, () => answer(value, index)), button => {
    button.ariaPressed = answerOf(opened.row, concept) === value;
  }));
  return live(h("li", {}, h("span", {}, concept.name), h("span.buttons", {}, buttons)), line => {
    const isAsked = opened.question === index;
    line.ariaCurrent = isAsked ? "step" : null;
    if (isAsked && line.isConnected) line.scrollIntoView({ block: "nearest" });
  });
}

function progress() {
  const finished = ROWS.filter(isFinished).length;
  if (finished < FIRST) return `${finished} of the first ${FIRST} images are done. They were chosen to teach most.`;
  const scarce = concepts().filter(concept => ["0", "1"].some(value => ROWS.filter(row => answerOf(row, concept) === value).length < FEWEST_OF_EACH));
  return [`${finished} images are done. `, scarce.length ? `Go on, since these have fewer than ${FEWEST_OF_EACH} of yes or of no: ${scarce.map(({ name }) => name).join(", ")}. Or `
    : "That is enough for a start. Go on for better rules, or ", link({ view: "use" }, "use the labels"), "."];
}

function labellingView() {
  if (!concepts().length) return [h("h1", {}, "Label"), h("p", {}, "There is nothing to label yet. ", link({ view: "name" }, "Name a pattern"), ", or add a concept of your own.")];
  const row = content.images[here.at - 1] ? here.at - 1 : ROWS.find(other => !isFinished(other)) ?? 0;
  opened = { row, question: Math.max(firstOpen(row), 0) };
  const redrawn = (element, parts) => live(element, () => element.replaceChildren(h("div", {}, parts())));
  const examples = () => patternsOf(concepts()[opened.question]).flatMap(({ strongest }) => strongest.slice(0, 3)).slice(0, 6);
  const marks = ROWS.map(other => live(h("button", { tabIndex: -1, ariaLabel: `Image ${other + 1}`, onclick: () => goTo(other) }), mark => {
    mark.className = isFinished(other) ? "finished" : "";
    mark.ariaCurrent = other === opened.row ? "step" : null;
    mark.hidden = other >= FIRST * (1 + Math.floor(Math.max(opened.row, ROWS.findLast(isLabelled) ?? 0) / FIRST));
  }));
  return [
    h("div.marks", {}, marks),
    live(h("div", { id: "progress", role: "status" }), line => {
      line.replaceChildren(h("p", {}, progress()));
      line.classList.toggle("enough", ROWS.filter(isFinished).length >= FIRST);
    }),
    h("div.labelling", {},
      redrawn(h("div.asked"), () => Object.assign(framed(content.images[opened.row].picture, "The image to label"), { title: content.images[opened.row].name })),
      h("div", {},
        live(h("h1"), heading => { heading.textContent = `Does image ${opened.row + 1} show this?`; }),
        h("ol.questions", {}, concepts().map(questionLine)),
        h("p.buttons", {}, keyed("k", "Previous", LABELLING_KEYS.k), keyed("j", "Next", LABELLING_KEYS.j),
          live(keyed("u", "Undo", LABELLING_KEYS.u), button => { button.disabled = !done.length; }),
          h("span.note.keys", {}, h("kbd", {}, "↑"), " ", h("kbd", {}, "↓"), " choose the question")),
        redrawn(h("div"), () => examples().length > 0 && [note(`What you named ${concepts()[opened.question].name}:`), h("div.three", {}, examples().map(lit))]))),
  ];
}

addEventListener("keydown", event => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (here.view !== "label" || !concepts().length || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(LABELLING_KEYS, key)) return;
  event.preventDefault();
  // A held key would answer for images that go by unseen.
  if (!event.repeat || key === "j" || key === "k") LABELLING_KEYS[key]();
});
