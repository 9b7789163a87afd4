// The views of classes, concepts and edits.

const stated = ([name, holds]) => [!holds && "not ", nameLink(name)];
const verdictTag = verdict => tag(verdict, { yes: "justified", no: "alert", ignores: "alert", breaks: "alert" }[verdict]);

function table(headings, rows) {
  const line = (cells, kind) => h("tr", {}, cells.map(cell => h(kind, {}, cell)));
  return h("div.scroll", {}, h("table.plain", {}, h("thead", {}, line(headings, "th")), rows.map(row => line(row, "td"))));
}

/** Images that open their cards. Those that the page had no room for are left out. */
function thumbnails(rows, caption = () => "") {
  const entries = rows.filter(row => row in content.images).map(row => ({ row }));
  if (!entries.length) return note("The page had no room for these images.");
  return h("div.strip", {}, entries.map(({ row }, index) => {
    const { picture, name } = content.images[row];
    return h("button.thumbnail", { title: name, onclick: () => showImage(entries, index) }, framed(picture, name), h("small", {}, caption(row)));
  }));
}

const strips = (all, name, heading = "h2") => all.filter(strip => strip.rows.length).map(({ title, rows }) =>
  [h(heading, {}, title), thumbnails(rows, row => `score ${percent(scoresOf(method().cards[row]).get(name))}`)]);

const scoreNote = name => note(`Under each image is the network's score for ${names[name]}.`);
const shownAll = shown => shown.map(([picture, caption]) => captioned(framed(picture, caption), caption));
const pairs = all => h("div.strip", {}, all.map(pair => h("div.pair", {}, joined(shownAll(pair), "→"))));

function firstExample(view) {
  const row = view.strips[0].rows.find(candidate => candidate in content.images);
  return row !== undefined && framed(content.images[row].picture, "");
}

/** A table of all the items, or the one that the address names. */
function listOrItem(view, title, introduction, headings, cells, detail) {
  const items = method()[view], item = +place().item;
  if (!items[item]) {
    const worst = entry => faultsIn(view === "classes" ? involvedInClass(entry) : [entry.name]).find(isGrave);
    const rows = items.map((entry, index) =>
      [h("div.buttons", {}, link({ view, item: index }, firstExample(entry), names[entry.name]), worst(entry) && tag(worst(entry).level, "grave")), ...cells(entry)]);
    return [h("h1", {}, title), note(introduction), table(headings, rows)];
  }
  const neighbour = (step, text) => items[item + step] && link({ view, item: item + step }, text);
  return [
    h("p.buttons", {}, link({ view }, `All ${view}`), neighbour(-1, "Previous"), neighbour(1, "Next")),
    h("h1", {}, names[items[item].name]),
    detail(items[item], item),
  ];
}

function rule(title, clauses, otherwise, others, fidelity) {
  const elsewhere = new Set(others.flatMap(clause => Object.entries(clause.conditions).map(String)));
  const condition = pair => h(elsewhere.has(String(pair)) ? "span.node" : "span.node.differs", {}, stated([names.indexOf(pair[0]), pair[1]]));
  const lines = clauses.map((clause, index) => {
    const conditions = Object.entries(clause.conditions).map(condition);
    return h("p", {}, index > 0 && "or ", conditions.length ? joined(conditions, " and ") : "always", h("small", {}, `${count(clause.images, "scored image")} meet${clause.images === 1 ? "s" : ""} this`));
  });
  return h("section", {}, h("h3", {}, title), lines.length ? lines : h("p", {}, otherwise),
    lines.length > 0 && fidelity && note(`It matches the network's output with a balanced accuracy of ${estimate(fidelity)}.`));
}

function ruleParts(rules) {
  if (!rules) return note("Too few images have concept labels to learn a rule.");
  return [
    h("div.columns", {},
      rule("The ontology's rule", rules.ontology, rules.ontology_text, rules.learnt, rules.ontology_fidelity),
      rule("The rule that the network learnt", rules.learnt, rules.learnt_text, rules.ontology, rules.fidelity)),
    rules.differences.map(difference => h("p.warning", {}, `Unlike the ontology, the network ${difference.text} (${count(difference.images, "image")}).`)),
    note("A shaded condition is in one rule only. ",
      !rules.differences.length && "No images show the network departing from the ontology's rule. ",
      rules.untested.length > 0 && `Too few images put these to the test: ${rules.untested.join(", ")}.`),
  ];
}

function confusionParts(classView, { other, count: total, separators, strips: examples }) {
  const rows = separators.map(({ name, shares, misread }) => [nameLink(name), ...shares.map(value => `${value}%`), `${misread} of ${total}`]);
  return [
    h("h3", {}, `With ${other} (${count(total, "image")})`),
    rows.length
      ? table(["Concept that separates them", `Share of ${names[classView.name]} with it`, `Share of ${other} with it`, "Misread where confused"], rows)
      : !content.isPlain && note("No concept's labels separate these two. The ontology may need another concept."),
    strips(examples, classView.name, "h4"),
  ];
}

/** The class itself, and the concepts in its rules and its commonest reasons. */
function involvedInClass({ name, rules, reasons }) {
  const conditions = [...(rules?.ontology ?? []), ...(rules?.learnt ?? [])].flatMap(clause => Object.keys(clause.conditions));
  return [name, ...conditions.map(concept => names.indexOf(concept)), ...reasons.flatMap(({ seen }) => seen.map(([concept]) => concept))];
}

const classReasons = classView => [
  h("h2", {}, "Its rule"), ruleParts(classView.rules),
  h("h2", {}, "Its commonest reasons"),
  classView.reasons.map(({ seen, count: total, rows }) =>
    [h("h4", {}, seen.length ? joined(seen.map(stated), " and ") : "The ontology alone", ` (${total} of ${count(classView.predicted, "prediction")})`), thumbnails(rows)]),
  note(`${classView.unjustified} of the ${count(classView.predicted, "prediction")} of it on this page ${classView.unjustified === 1 ? "is" : "are"} not justified.`),
];

function classDetail(classView) {
  const involved = involvedInClass(classView);
  return [
    faultsIn(involved).map(problemNote),
    h("p", {}, `Of ${count(classView.labelled, "image")} with this label, the network finds ${classView.found.toLocaleString("en")}. `,
      `It also gives the class to ${count(classView.falseAlarms, "image")} labelled otherwise. `,
      link({ view: "queue", class: classView.name }, "Review them")),
    scoreNote(classView.name),
    strips(classView.strips, classView.name, "h4"),
    !content.isPlain && classReasons(classView),
    h("h2", {}, "What it is confused with"),
    classView.confusions.length ? classView.confusions.map(confusion => confusionParts(classView, confusion)) : note("It is never confused in these images."),
    h("h2", {}, "Its suspected shortcuts"),
    shortcutParts(suspectsIn(method().spread, classView), suspectsIn(method().patches, classView)),
  ];
}

function classCells(classView) {
  const flips = suspectsIn(method().patches, classView)[0]?.flips.value;
  return [
    `${classView.found} of ${classView.labelled}`,
    classView.confusions[0] ? `${classView.confusions[0].other} (${count(classView.confusions[0].count, "image")})` : "",
    [classView.rules?.differences.length > 0 && tag("rule differs", "alert"), flips && tag(`a patch turns ${share(flips)}`)],
  ];
}

function conceptDetail(concept) {
  const verdicts = concept.verdicts.map(({ question, term, verdict, meaning, figures }) =>
    h("section", {}, h("h3", {}, question), h("p", {}, `${term[0].toUpperCase()}${term.slice(1)}: `, verdictTag(verdict)),
      h("p", {}, meaning), h("ul.note", {}, figures.map(text => h("li", {}, text)))));
  const changed = concept.pairs.length > 0 && [h("h2", {}, "Before and after it is changed"), note("The score should follow the change."), pairs(concept.pairs)];
  return [
    problemsAbout([concept.name]).map(problemNote),
    h("p", {}, `It is labelled present in ${concept.labelled.toLocaleString("en")} of ${count(content.browsed, "image")}. `,
      `The reading differs from the label in ${concept.misread.toLocaleString("en")}. `, link({ view: "queue", search: names[concept.name] }, "Review its images")),
    h("div.columns", {}, verdicts),
    scoreNote(concept.name),
    changed,
    strips(concept.strips, concept.name),
    concept.edits.length > 0 && [h("h2", {}, "Under the built-in edits"),
      note("The score should fall where an edit takes the concept away, and stay where it does not."), h("div.strip", {}, shownAll(concept.edits))],
  ];
}

const conceptCells = concept => [concept.misread, ...concept.verdicts.map(({ verdict }) => verdictTag(verdict))];

const EDIT_TITLES = { grey: "Made grey", hue: "Colours reversed", brightness: "Darkened", contrast: "Contrast halved", blur: "Blurred",
  flip: "Mirrored", "flip-vertical": "Upside down" };
const EDIT_VERDICTS = { ignores: "the network ignores it", breaks: "it breaks the network", sways: "it sways the network" };

const VIEWS = {
  queue: queueView,
  classes: () => listOrItem("classes", "Classes", `Open a class for ${content.isPlain ? "" : "its rule, its reasons, "}its confusions and its suspected shortcuts.`,
    ["Class", "Images found", "Most confused with", "To look at"], classCells, classDetail),
  concepts: () => listOrItem("concepts", "Concepts",
    "Decodable: it can be read from the network. Aligned: its score moves when it changes in the picture. Used: the class depends on it.",
    ["Concept", "Images misread", "Decodable", "Aligned", "Used"], conceptCells, conceptDetail),
  edits: () => [
    h("h1", {}, "What edits do to the class"),
    note("A network that ignores an edit cannot be using what the edit takes away. One that it breaks will fail on pictures that differ in that way."),
    method().edits.map(edit => [
      h("h2", {}, EDIT_TITLES[edit.name] ?? edit.name, " ", tag(EDIT_VERDICTS[edit.verdict] ?? edit.verdict, edit.verdict in EDIT_VERDICTS && edit.verdict !== "sways" ? "alert" : "")),
      edit.changed && h("p", {}, `The class changes for ${estimate(edit.changed)} of images.`),
      pairs(edit.pairs)]),
  ],
  patches: () => [h("h1", {}, "Suspected shortcuts"), shortcutParts(method().spread, method().patches)],
};
