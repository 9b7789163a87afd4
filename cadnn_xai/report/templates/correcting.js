// The dialog in which an image's labels are corrected, and its keys.

const dialog = document.querySelector("dialog");
const currentEntry = () => opened.entries[opened.index];
const focusCard = () => dialog.querySelector(".card").focus({ preventScroll: true });

/** The suspects of the entry's image, with its own first. */
function suspectsOf(entry) {
  const others = content.suspects.filter(suspect => suspect.row === +entry.row && !(entry.suggested && suspectField(suspect) === suspectField(entry)));
  return entry.suggested ? [entry, ...others] : others;
}

const nextSuspect = () => suspectsOf(currentEntry()).find(suspect => !stateOf(suspect));

function step(by) {
  if (opened.entries[opened.index + by]) showImage(opened.entries, opened.index + by);
}

/** From the list of labels, a correction settles one label, and the image's prediction still waits. */
function correct(entry, members, values) {
  amend(entry.row, { changes: changesWith(entry.row, members, values), ...(entry.suggested ? {} : { checked: true }) });
}

function accept(suspect) {
  const entry = currentEntry();
  correct(entry, suspectField(suspect), suggestedValues(suspect));
  if (entry.suggested ? suspect === entry : !nextSuspect()) step(1);
}

function markReviewed() {
  const entry = currentEntry(), { row } = entry;
  if (!entry.suggested) amend(row, { checked: true });
  else if (!stateOf(entry)) amend(row, { kept: [...workOn(row).kept, names[suspectField(entry)[0]]] });
  step(1);
}

/** So that the reviewer sees what was undone. */
const returnTo = where => where && showImage(where.entries, where.index);

const ACTIONS = {
  j: () => step(1),
  k: () => step(-1),
  a: () => nextSuspect() && accept(nextSuspect()),
  r: markReviewed,
  u: () => returnTo(undo()),
  y: () => returnTo(redo()),
  c: () => dialog.querySelector(".field select").focus(),
  e: () => dialog.querySelector(".field:not(.class) select")?.focus(),
  Escape: closeImage,
};

/** A value that keys chose waits until the field is left, since any letter or arrow changes it. */
function valueChooser(entry, members) {
  const given = valuesIn(content.images[entry.row].labels, members), saved = () => currentValues(entry.row, members);
  const options = new Map(fieldOptions(members).map(([text, values]) => [values, text]));
  if (!options.has(given)) options.set(given, wording(members, given));
  const select = h("select", { ariaLabel: fieldTitle(members) }, [...options].map(([value, text]) => h("option", { value }, text)));
  const save = () => select.value && select.value !== saved() && correct(entry, members, select.value);
  let byKeys = false;
  select.onpointerdown = () => { byKeys = false; };
  select.onkeydown = ({ key }) => {
    byKeys = true;
    if (key === "Escape") select.value = saved();
  };
  select.onchange = () => {
    if (byKeys) return;
    save();
    focusCard();
  };
  select.onblur = () => {
    if (document.activeElement === select) return; // only the window lost focus
    byKeys = false;
    save();
  };
  return live(select, () => { select.value = saved(); });
}

function field(entry, members, scores) {
  const given = valuesIn(content.images[entry.row].labels, members), [read, reading, score] = networkReading(members, scores);
  const element = h("label.field", {}, h("span", {}, breakable(fieldTitle(members))), valueChooser(entry, members),
    h("small", {}, reading && `Network: ${reading} (${score})`), h("small.keys", {}, h("kbd", {}, "Enter"), " keeps it, ", h("kbd", {}, "Esc"), " cancels"));
  element.classList.toggle("disputed", Boolean(read) && read !== given && !given.includes("?"));
  element.classList.toggle("class", members[0] < content.classCount);
  return live(element, () => element.classList.toggle("changed", currentValues(entry.row, members) !== given));
}

function suggestion(suspect) {
  const button = keyed("a", "Accept", () => stateOf(suspect) !== "accepted" && accept(suspect)), state = h("span");
  return live(h("p.suggestion", {}, h("span", {}, suggestionText(suspect), " ", state), button), element => {
    const next = nextSuspect();
    element.classList.toggle("settled", Boolean(stateOf(suspect)));
    state.replaceChildren(stateTag(suspect));
    button.ariaPressed = button.disabled = stateOf(suspect) === "accepted";
    button.lastChild.hidden = !next || suspectField(next) !== suspectField(suspect);
  });
}

function labelEditor(entry) {
  const { row } = entry, scores = scoresOf(method().cards[row]);
  const fields = FIELDS.map(members => field(entry, members, scores));
  const rank = element => (element.matches(".class") ? 0 : element.matches(".disputed, .changed") ? 1 : 2);
  const enabledIf = (button, test) => live(button, () => { button.disabled = !test(); });
  const reviewed = live(keyed("r", "", markReviewed), button =>
    button.replaceChildren(entry.suggested && !stateOf(entry) ? "Keep the label" : "Done, next", button.lastChild));
  const reset = h("button", { title: "Take back all work on this image", onclick: () => amend(row, UNTOUCHED) }, "Reset");
  return h("div", {},
    h("section", {},
      h("h3", {}, "Labels ", live(h("span"), state => state.replaceChildren(stateTag({ row })))),
      suspectsOf(entry).map(suggestion),
      h("p.buttons.actions", {}, reviewed,
        enabledIf(keyed("u", "Undo", ACTIONS.u), () => done.length),
        enabledIf(keyed("y", "Redo", ACTIONS.y), () => undone.length),
        enabledIf(reset, () => isTouched(workOn(row))))),
    h("section.fields", {},
      h("p.note.keys", {}, h("kbd", {}, "c"), " class", !content.isPlain && [", ", h("kbd", {}, "e"), " concepts"]),
      fields.sort((one, other) => rank(one) - rank(other))));
}

function showImage(entries, index) {
  const { row } = entries[index], moving = (key, text, by) => Object.assign(keyed(key, text, ACTIONS[key]), { className: "step", disabled: !entries[index + by] });
  [opened, updates] = [{ entries, index }, []];
  dialog.replaceChildren(
    h("div.buttons.top", {}, moving("k", "Previous", -1), moving("j", "Next", 1),
      h("output.note", {}, `${index + 1} of ${entries.length.toLocaleString("en")}`), keyed("Esc", "Close", closeImage)),
    h("article.card", { tabIndex: -1 },
      h("div", {}, h("section", {}, cardHeading(row), cardPictures(row)), h("section.reasons", {}, cardReasons(row))),
      labelEditor(entries[index])));
  if (!dialog.open) dialog.showModal();
  focusCard();
  dialog.scrollTop = 0;
  remember({ image: String(row) });
}

/** Leaves the queue at the entry that was open. */
function hideImage() {
  dialog.close();
  if (place().view === "queue") revealFirstOf(opened.entries.slice(opened.index));
}

function closeImage() {
  hideImage();
  remember({ image: "" });
}

// The browser can close it too, as for a phone's back gesture.
dialog.addEventListener("close", () => !dialog.open && place().image && closeImage());

// The second click of a pair lands on whatever the first one put there, which the reviewer has not seen.
for (const kind of ["mousedown", "click"]) {
  dialog.addEventListener(kind, event => {
    if (event.detail < 2 || !event.target.closest("button:not(.step), a, select")) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
}

addEventListener("keydown", event => {
  const { key, target } = event, search = document.querySelector("[name=search]");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select, input")) {
    if (!dialog.open || !["Enter", "Escape"].includes(key)) return;
    focusCard();
  } else if (Object.hasOwn(ACTIONS, key) && (dialog.open || key === "u" || key === "y")) {
    // A held key would decide for images that go by unseen.
    if (!event.repeat || key === "j" || key === "k") ACTIONS[key]();
  } else if (key === "/" && search) search.focus();
  else if (key === "j" && search) (target.closest(".entry") ?? document.querySelector(".entry"))?.click();
  else return;
  event.preventDefault();
});
