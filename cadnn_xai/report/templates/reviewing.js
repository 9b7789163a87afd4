// The review queue, and the dialog in which an image's labels are corrected.

const dialog = document.querySelector("dialog");
const suspectsOf = row => content.suspects.filter(own => own.row === +row);
const asValues = suggested => suggested.map(([name, holds]) => [name, holds ? "1" : "0"]);
let opened = { entries: [], index: 0 };

/** The class or classes first. Names that exclude each other are one field. */
const FIELDS = names.flatMap((_, name) => {
  const group = content.groups.find(members => members.includes(name)) ?? [name];
  return group[0] === name ? [group] : [];
});

function fieldTitle(members) {
  if (members.length === 1) return names[members[0]];
  const headings = new Set(members.map(name => names[name].split(": ")[0]));
  if (members[0] < content.classCount) return "Class";
  return headings.size === 1 ? [...headings][0] : `${members.slice(0, 2).map(name => names[name]).join(", ")}…`;
}

/** Each as [text, the members' values]. */
function fieldOptions(members) {
  if (members.length === 1) return [["present", "1"], ["absent", "0"], ["unknown", "?"]];
  const short = name => names[name].replace(`${fieldTitle(members)}: `, () => "");
  return [
    ...members.map(chosen => [short(chosen), members.map(name => +(name === chosen)).join("")]),
    ["none of these", "0".repeat(members.length)],
    ["unknown", "?".repeat(members.length)],
  ];
}

function wording(members, values) {
  const known = fieldOptions(members).find(([, own]) => own === values);
  return known?.[0] ?? (members.filter((_, index) => values[index] === "1").map(name => names[name]).join(" and ") || "partly unknown");
}

const valuesIn = (labels, members) => members.map(name => labels[name]).join("");

/** What the network's own scores say of a field, as [values, text]. */
function networkReading(members, scores) {
  if (!members.every(name => scores.has(name))) return [];
  const none = 100 - members.reduce((sum, name) => sum + scores.get(name), 0);
  const best = members.reduce((one, other) => (scores.get(other) > scores.get(one) ? other : one));
  const values = members.map(name => +(name === best && scores.get(best) >= none)).join("");
  return [values, `${wording(members, values)} ${percent(Math.max(none, scores.get(best)))}`];
}

function field(row, members, scores, current) {
  const given = valuesIn(content.images[row].labels, members), [read, reading] = networkReading(members, scores);
  const options = new Map([[given, wording(members, given)], ...fieldOptions(members).map(([text, values]) => [values, text])]);
  const select = h("select", {}, [...options].map(([value, text]) => h("option", { value }, text)));
  const element = h("label.field", {}, h("span", {}, fieldTitle(members)), select, h("small", {}, reading && `Network: ${reading}`));
  const mark = () => element.classList.toggle("changed", select.value !== given);
  select.value = valuesIn(current, members);
  select.onchange = () => {
    correct(row, members.map((name, index) => [name, select.value[index]]));
    mark();
    dialog.querySelector(".state").replaceChildren(stateTag(row) || "");
  };
  mark();
  element.classList.toggle("disputed", Boolean(read) && read !== given && !given.includes("?"));
  element.classList.toggle("class", members[0] < content.classCount);
  return element;
}

function suggestionText(row, suggested) {
  const members = FIELDS.find(own => own.includes(suggested[0][0])), { labels } = content.images[row];
  const after = Object.assign([...labels], Object.fromEntries(asValues(suggested)));
  const [from, to] = [labels, after].map(own => wording(members, valuesIn(own, members)));
  const title = fieldTitle(members), opening = title.endsWith("…") ? "Labelled" : `${title}: labelled`;
  return [`${opening} ${from}, but it may be `, h("strong", {}, to), "."];
}

const stateTag = row => isReviewed(row) && tag(isCorrected(row) ? "corrected" : "checked", "done");
const keyed = (key, text, onclick) => h("button", { type: "button", onclick }, text, h("kbd", {}, key));

function suggestionsFor({ row, suggested }) {
  const others = suspectsOf(row).map(own => own.suggested).filter(own => own !== suggested);
  return suggested ? [suggested, ...others] : others;
}

function act(action, step) {
  action(opened.entries[opened.index].row);
  showImage(opened.entries, Math.max(0, Math.min(opened.entries.length - 1, opened.index + step)));
}

const accept = (suggested, step) => suggested && act(row => correct(row, asValues(suggested)), step);
const ACTIONS = {
  j: () => act(() => {}, 1),
  k: () => act(() => {}, -1),
  a: () => accept(suggestionsFor(opened.entries[opened.index])[0], 1),
  r: () => act(row => correct(row, []), 1),
  u: () => act(undo, 0),
  c: () => dialog.querySelector(".field select").focus(),
  e: () => dialog.querySelector(".field:not(.class) select")?.focus(),
};

function labelEditor(entry) {
  const { row } = entry, scores = scoresOf(method().cards[row]), current = currentLabels(row);
  const fields = FIELDS.map(members => field(row, members, scores, current));
  const rank = own => (own.matches(".class") ? 0 : own.matches(".disputed, .changed") ? 1 : 2);
  const suggestions = suggestionsFor(entry).map((suggested, index) =>
    h("p.suggestion", {}, h("span", {}, suggestionText(row, suggested)),
      index ? h("button", { onclick: () => accept(suggested, 0) }, "Accept") : keyed("a", "Accept", ACTIONS.a)));
  return h("div", {},
    h("section", {}, h("h3", {}, "Labels ", h("span.state", {}, stateTag(row))), suggestions,
      h("p.buttons", {}, keyed("r", "Done, next", ACTIONS.r), keyed("u", "Undo", ACTIONS.u))),
    h("section.fields", {},
      h("p.note.keys", {}, h("kbd", {}, "c"), " class, ", h("kbd", {}, "e"), " concepts, ", h("kbd", {}, "Enter"), " back"),
      fields.sort((one, other) => rank(one) - rank(other))));
}

function showImage(entries, index) {
  const { row } = entries[index];
  opened = { entries, index };
  const body = h("article.card", { tabIndex: -1 },
    h("div", {}, h("section", {}, cardHeading(row), cardPictures(row)), h("section.reasons", {}, cardReasons(row))),
    labelEditor(entries[index]));
  dialog.replaceChildren(
    h("div.buttons.top", {}, keyed("k", "Previous", ACTIONS.k), keyed("j", "Next", ACTIONS.j),
      h("output.note", {}, `${index + 1} of ${entries.length.toLocaleString("en")}`), keyed("Esc", "Close", () => dialog.close())),
    body);
  if (!dialog.open) dialog.showModal();
  body.focus({ preventScroll: true });
  dialog.scrollTop = 0;
  remember({ image: row });
}

dialog.addEventListener("close", () => {
  if (dialog.open) return; // it was opened again before this event came
  remember({ image: "" });
  document.querySelector(".filters")?.dispatchEvent(new Event("refresh"));
  document.querySelector(`.entry[data-row="${opened.entries[opened.index].row}"]`)?.focus();
});

addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target.matches("select, input");
  if (dialog.open && typing && ["Enter", "Escape"].includes(event.key)) dialog.querySelector(".card").focus();
  else if (typing) return;
  else if (dialog.open && Object.hasOwn(ACTIONS, event.key)) ACTIONS[event.key]();
  else if (event.key === "/" && document.querySelector("[name=search]")) document.querySelector("[name=search]").focus();
  else if (event.key === "j" && document.querySelector(".entry")) document.querySelector(".entry").click();
  else return;
  event.preventDefault();
});

function queueEntry(entry, open) {
  const { row, suggested } = entry, image = content.images[row], card = method().cards[row];
  const summary = suggested ? suggestionText(row, suggested) : [h("strong", {}, prediction(card)), `, labelled ${labelledClasses(row)}`];
  const button = h("button.entry", { onclick: open }, framed(image.original ?? image.picture, ""),
    h("span", {}, h("span.file", {}, image.name), h("span", {}, summary), h("span", {}, !suggested && tagsOf(row), stateTag(row))));
  button.dataset.row = row;
  return button;
}

function queueView() {
  const { cards } = method();
  const doubtful = Object.keys(cards).sort((one, other) => cards[other].doubt - cards[one].doubt).map(row => ({ row }));
  const draw = (shown, all) => {
    if (!dialog.open) opened = { entries: all, index: 0 };
    return h("div.entries", {}, shown.map((entry, index) => queueEntry(entry, () => showImage(all, index))));
  };
  const filters = { ...LABEL_FILTERS, ...FILTERS, fresh: ["Not yet reviewed", row => !isReviewed(row)], corrected: ["Corrected by me", isCorrected] };
  const controls = chooser("list", "List", [["", "Predictions, most doubtful first"], ["labels", "Labels most likely to be wrong"]]);
  return [
    h("h1", {}, "Review queue"),
    note("Open an image to correct its labels. This browser keeps your work, and a button above downloads it. ",
      content.hasFiles
        ? ["Give that file to ", h("code", {}, "map"), ", ", h("code", {}, "graft"), " or ", h("code", {}, "train"), " with ",
          h("code", {}, "--corrections"), ", beside the table that holds these images."]
        : "These images did not come from files, so the download names them by their row, and no command can read it back."),
    filtered(chosen => (chosen.list ? content.suspects : doubtful), draw, { pageSize: 48, filters, controls }),
  ];
}
