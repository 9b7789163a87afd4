// The third step, the download, and the way between the steps.

/** Every image with its class. A concept's cell is filled only where a person answered yes or no. */
function labelTable() {
  const labelled = labelledImages(), columns = Object.values(content.table);
  const isAnswered = (_, index) => [...labelled.values()].some(answers => answers[index]), answered = concepts().filter(isAnswered);
  const cells = answers => (answers ? ["discover", ...answers.filter(isAnswered)] : Array(1 + answered.length).fill(""));
  return [
    [...Object.keys(content.table), content.chosenBy, ...answered.map(({ name }) => name)],
    ...content.table.image.map((name, index) => [...columns.map(column => column[index]), ...cells(labelled.get(name))]),
  ];
}

const downloadLabels = () => download("labels.csv", labelTable());
const commandLines = lines => lines.map(line => h("pre.command", {}, line));

function standings() {
  const tally = (concept, value) => [...labelledImages().values()].filter(answers => answers[concepts().indexOf(concept)] === value).length;
  const line = concept => h("tr", {}, h("th", {}, concept.name), h("td", {}, tally(concept, "yes")), h("td", {}, tally(concept, "no")),
    h("td", {}, patternsOf(concept).length ? patternsOf(concept).map(pattern => h("p", {}, `Pattern ${pattern.number}: `, standingTag(pattern), h("span.note", {}, standing(pattern)[1])))
      : note("It is your own, so no pattern stands for it.")));
  return h("table.plain.standings", {}, h("thead", {}, h("tr", {}, ["Concept", "Yes", "No", "Do your labels bear out the name?"].map(text => h("th", {}, text)))), concepts().map(line));
}

function usingView() {
  const rejected = content.patterns.filter(isRejected).map(({ number }) => number), labelled = labelledImages().size;
  return [
    h("h1", {}, "Use the labels"),
    labelled ? [
      standings(),
      h("p", {}, `The table has the class of all ${count(content.table.image.length, "image")}, and your answers for ${labelled}. It holds no pattern's score, `,
        "so a name that is not borne out does no harm: its labels are still yours."),
      h("p.next", {}, h("button.go", { onclick: downloadLabels }, "Download labels.csv")),
      content.explaining.length > 0 && [
        h("h2", {}, "Draft rules, and explain the model by them"),
        h("p", {}, "Move the file to the folder in which you ran ", h("code", {}, "discover"), ", or give its path. Then run:"),
        commandLines(content.explaining),
        note("Rules from so few images are a first draft, so read them. The images were chosen, and are no random sample, so they cannot show how accurate the explainer is."),
      ],
    ] : h("p", {}, "No image has a label yet. ", link({ view: concepts().length ? "label" : "name" }, concepts().length ? "Label some" : "Name a pattern"), " first."),
    rejected.length > 0 && [
      h("h2", {}, "Repair the model"),
      h("p", {}, `You rejected pattern ${rejected.join(", ")}. This writes a copy of the model that has learnt to ignore ${rejected[1] ? "them" : "it"}:`),
      commandLines([`${content.repairing} ${rejected.join(",")}`]),
    ],
  ];
}

const STEPS = { name: namingView, label: labellingView, use: usingView };

function showView() {
  const view = Object.hasOwn(STEPS, here.view ?? "") ? here.view : "name";
  updates = [];
  document.getElementById("overview").hidden = view !== "name";
  document.getElementById("view").replaceChildren(h("div", {}, STEPS[view]()));
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  live(document.getElementById("download"), button => {
    const total = labelledImages().size;
    Object.assign(button, { hidden: !total, textContent: `Download ${count(total, "labelled image")}`, onclick: downloadLabels });
  });
}

onNavigation(next => {
  here = next;
  showView();
  scrollTo(0, 0);
});
restoreNames();
restore();
showView();
