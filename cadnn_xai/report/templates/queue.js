// The review queue: doubtful predictions, suspect labels, or the images that are worth labelling next.

const keyOf = entry => `${entry.row} ${entry.suggested?.[0][0] ?? ""}`;

function queueEntry(entry, open) {
  const { row, suggested } = entry, image = content.images[row], card = method().cards[row];
  const summary = suggested ? suggestionText(entry) : [h("strong", {}, prediction(card)), `, labelled ${labelledClasses(row)}`];
  const state = stateTag(entry) || (!suggested && isCorrected(row) && tag("a label was corrected"));
  const button = h("button.entry", { onclick: open }, framed(image.original ?? image.picture, ""),
    h("span", {}, fileName(row), h("span", {}, summary), h("span", {}, !suggested && [card.review.length > 0 && tag("needs review", "alert"), tagsOf(row)], state)));
  button.dataset.row = row;
  return button;
}

/** Redraws the queue, and goes to the first of these entries that its filters still pass. */
function revealFirstOf(entries) {
  const form = document.querySelector(".filters"), shown = document.querySelectorAll(".entry").length;
  form.redraw(shown);
  const positions = new Map(form.entries.map((entry, index) => [keyOf(entry), index]));
  const position = entries.map(entry => positions.get(keyOf(entry))).find(index => index !== undefined);
  if (position >= shown) form.redraw(position + 1);
  document.querySelectorAll(".entry")[position]?.focus();
}

function queueView() {
  const { cards } = method();
  const doubtful = Object.keys(cards).sort((one, other) => cards[other].doubt - cards[one].doubt).map(row => ({ row }));
  const draw = (shown, all) => h("div.entries", {}, shown.map((entry, index) => queueEntry(entry, () => showImage(all, index))));
  const filters = {
    ...(content.isPlain ? { wrong: LABEL_FILTERS.wrong, unfamiliar: FILTERS.unfamiliar } : { ...LABEL_FILTERS, ...FILTERS }),
    fresh: ["Not yet reviewed", entry => !stateOf(entry)],
    corrected: ["Corrected by me", entry => (entry.suggested ? ["accepted", "corrected"].includes(stateOf(entry)) : isCorrected(entry.row))],
  };
  const lists = { labels: content.suspects, next: content.toLabel.map(row => ({ row })) };
  const controls = chooser("list", "List", [["", "Predictions, most doubtful first"], ["labels", "Labels most likely to be wrong"],
    ...(lists.next.length ? [["next", "Images most worth labelling next"]] : [])]);
  return [
    h("h1", {}, "Review queue"),
    note("Open an image to correct its labels. This browser keeps your work, and a button above downloads it. ",
      content.hasFiles
        ? ["Give that file to ", h("code", {}, content.isPlain ? "check" : "ontology"), ", ", h("code", {}, "map"), ", ", h("code", {}, "graft"), " or ", h("code", {}, "train"), " with ",
          h("code", {}, "--corrections"), ", beside the table that holds these images."]
        : "These images did not come from files, so the download names them by their row, and no command can read it back."),
    filtered(chosen => lists[chosen.list] ?? doubtful, draw, { pageSize: 48, filters, controls }),
  ];
}
