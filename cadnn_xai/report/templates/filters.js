// Search and filters over a list of images. An entry has a `row`, and may have a `suggested` correction.

const isUntrue = (row, { reasons }) => reasons.length && reasons.every(own => own.seen.some(seen => isDenied(row, seen)));
const FILTERS = {
  unjustified: ["Not justified", row => method().cards[row].status !== "justified"],
  unfamiliar: ["Unfamiliar", row => method().cards[row].unfamiliar],
  overruled: ["With an overruled concept", row => method().cards[row].overruled.length],
};
const LABEL_FILTERS = {
  wrong: ["Class differs from its label", isWrong],
  untrue: ["Reasons that the labels deny", row => isUntrue(row, method().cards[row])],
};

const folded = text => text.normalize("NFKC").toLowerCase();

function searchText({ row, suggested }) {
  const image = content.images[row], card = method().cards[row];
  const cited = suggested ?? card.reasons.flatMap(reason => reason.seen).filter(([, holds]) => holds);
  return folded([image.name, card.target, image.labels && labelledClasses(row), ...cited.map(([name]) => names[name])].join(" "));
}

function chooser(name, label, options) {
  const select = h("select", { name }, options.map(([value, text]) => h("option", { value }, text)));
  if (options.some(([value]) => String(value) === place()[name])) select.value = place()[name];
  return h("label", {}, label, select);
}

/** A form, and under it what `draw` makes of the entries that pass. The address keeps the form's state. */
function filtered(entriesOf, draw, { pageSize, filters = FILTERS, controls = [] }) {
  const classes = names.slice(0, content.classCount).map((name, index) => [index, name]);
  const form = h("form.filters", { onsubmit: event => { event.preventDefault(); list.querySelector("button")?.click(); } },
    controls,
    h("label.search", {}, "Search", h("input", { type: "search", name: "search", value: place().search ?? "", placeholder: "File, class or concept" })),
    chooser("class", "Class", [["", "All"], ...classes]),
    chooser("show", "Show", [["", "All"], ...Object.entries(filters).map(([key, [text]]) => [key, text])]));
  const total = h("output.note", { id: "count" }), list = h("div");
  const more = h("button.more", { onclick: () => update(shown + 2 * pageSize) }, "Show more");
  let shown = 0;

  function update(size) {
    const chosen = Object.fromEntries(new FormData(form)), words = folded(chosen.search).split(/\s+/).filter(Boolean);
    const inClass = row => content.images[row].labels?.[chosen.class] === "1" || method().cards[row].predicted.includes(+chosen.class);
    const all = entriesOf(chosen), test = filters[chosen.show]?.[1];
    const found = all.filter(entry => (!chosen.class || inClass(entry.row)) && (!test || test(entry.row))
      && words.every(word => searchText(entry).includes(word)));
    shown = Math.min(size, found.length);
    total.value = `${found.length.toLocaleString("en")} of ${all.length.toLocaleString("en")}`;
    list.replaceChildren(found.length ? draw(found.slice(0, shown), found) : note("No image on this page matches."));
    more.hidden = shown === found.length;
  }

  form.addEventListener("input", () => { remember(Object.fromEntries(new FormData(form))); update(pageSize); });
  form.addEventListener("refresh", () => update(Math.max(shown, pageSize)));
  update(pageSize);
  return [form, total, list, more];
}
