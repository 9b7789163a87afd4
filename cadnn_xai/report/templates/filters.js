// Search and filters over a list of images. An entry has a `row`, and may have a `suggested` correction.

const cardOf = ({ row }) => method().cards[row];

function hasUntrueReasons(entry) {
  const { status, reasons } = cardOf(entry);
  return status === "justified" && reasons.length && reasons.every(reason => reason.seen.some(seen => isDenied(entry.row, seen)));
}

const FILTERS = {
  review: ["Needs review", entry => cardOf(entry).review.length],
  unjustified: ["Not justified", entry => answersOf(cardOf(entry)).some(({ status }) => status !== "justified")],
  unfamiliar: ["Unfamiliar", entry => cardOf(entry).unfamiliar],
  overruled: ["With an overruled concept", entry => cardOf(entry).overruled.length],
};
const LABEL_FILTERS = {
  wrong: ["Class differs from its label", ({ row }) => isWrong(row)],
  untrue: ["Reasons that the labels deny", hasUntrueReasons],
};

/** So that "red border", red_border and RedBorder are alike. */
const folded = text => text.normalize("NFKC").toLowerCase().replace(/[\s_:-]/g, "");
const FOLDED_NAMES = names.map(folded);

/** The classes and concepts that an image is labelled with or read to have. A suspect has only the concepts at issue. */
function namesIn(entry) {
  const { labels = "" } = content.images[entry.row], { predicted, present } = cardOf(entry);
  const labelled = [...labels].flatMap((label, name) => (label === "1" ? [name] : []));
  const concepts = entry.suggested ? suggestedNames(entry) : [...present, ...labelled];
  return [...predicted, ...labelled.filter(name => name < content.classCount), ...concepts];
}

/** Words that make up a name must be found in that name, or "size small" would find any size beside any small thing. */
function searchFor(typed) {
  const words = typed.split(/\s+/).map(folded).filter(Boolean), hasAll = text => words.every(word => text.includes(word));
  if (!words.length) return () => true;
  const exact = FOLDED_NAMES.map(name => name === folded(typed)), matches = exact.includes(true) ? exact : FOLDED_NAMES.map(hasAll);
  return entry => {
    const file = folded(content.images[entry.row].name), involved = namesIn(entry);
    if (matches.includes(true)) return hasAll(file) || involved.some(name => matches[name]);
    return hasAll([file, ...involved.map(name => FOLDED_NAMES[name])].join(" "));
  };
}

function chooser(name, label, options) {
  const select = h("select", { name }, options.map(([value, text]) => h("option", { value }, text)));
  if (options.some(([value]) => String(value) === place()[name])) select.value = place()[name];
  return h("label", {}, label, select);
}

/** A form, and under it what `draw` makes of the entries that pass. The address keeps the form's state.
 *  The form has those `entries`, and can `redraw` at least so many of them. */
function filtered(entriesOf, draw, { pageSize, filters = FILTERS, controls = [] }) {
  const classes = names.slice(0, content.classCount).map((name, index) => [index, name]);
  const form = h("form.filters", { onsubmit: event => { event.preventDefault(); list.querySelector("button")?.click(); } },
    controls,
    h("label.search", {}, "Search", h("input", { type: "search", name: "search", value: place().search ?? "", placeholder: "File, class or concept" })),
    chooser("class", "Class", [["", "All"], ...classes]),
    chooser("show", "Show", [["", "All"], ...Object.entries(filters).map(([key, [text]]) => [key, text])]));
  const total = h("output.note", { id: "count" }), list = h("div");
  const more = h("button.more", { onclick: () => form.redraw(shown + 2 * pageSize) }, "Show more");
  let shown = 0;

  form.redraw = size => {
    const chosen = Object.fromEntries(new FormData(form)), all = entriesOf(chosen);
    const inClass = entry => content.images[entry.row].labels?.[chosen.class] === "1" || cardOf(entry).predicted.includes(+chosen.class);
    const tests = [chosen.class && inClass, filters[chosen.show]?.[1], searchFor(chosen.search)].filter(Boolean);
    const entries = form.entries = all.filter(entry => tests.every(test => test(entry)));
    shown = Math.min(Math.max(size, pageSize), entries.length);
    total.value = `${entries.length.toLocaleString("en")} of ${count(all.length, chosen.list === "labels" ? "suspect label" : "image")}`;
    list.replaceChildren(entries.length ? draw(entries.slice(0, shown), entries) : note("Nothing on this page matches."));
    more.hidden = shown === entries.length;
  };

  form.addEventListener("input", () => { remember(Object.fromEntries(new FormData(form))); form.redraw(0); });
  form.redraw(0);
  return [form, total, list, more];
}
