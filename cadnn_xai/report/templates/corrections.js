// The reviewer's work: kept in the browser, and downloaded as a label table.
// It goes by the names of images and labels, so that it outlives this one page. A value is "1", "0" or "?".

const STORAGE_KEY = `cadnn-xai corrections ${content.key}`;
/** For each image: its `changes`, the suspect labels that were `kept`, and whether it was `checked` as a whole. */
let work = new Map();
/** Actions, each with one image's work `before` and `after` it, and `where` the reviewer was. */
const done = [], undone = [];

function withStorage(action) {
  try {
    action();
  } catch {
    document.getElementById("unsaved").hidden = false;
  }
}

function restore() {
  withStorage(() => { work = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY))); });
  showWork();
}

function showWork() {
  showDownload();
  dispatchEvent(new Event("work"));
}

const UNTOUCHED = { changes: [], kept: [], checked: false };
const workOn = row => ({ ...UNTOUCHED, ...work.get(content.images[row].name) });
const isCorrected = row => workOn(row).changes.length > 0;
const isTouched = ({ changes, kept, checked }) => changes.length > 0 || kept.length > 0 || checked;
const correctedImages = () => [...work].filter(([, { changes }]) => changes.length);

function currentValues(row, members) {
  const changes = new Map(workOn(row).changes);
  return members.map(name => changes.get(names[name]) ?? content.images[row].labels[name]).join("");
}

function store(row, state) {
  const { name, checksum } = content.images[row];
  if (isTouched(state)) work.set(name, { ...state, checksum });
  else work.delete(name);
  withStorage(() => localStorage.setItem(STORAGE_KEY, JSON.stringify([...work])));
  showWork();
}

/** One action on an image, which replaces some parts of its work. */
function amend(row, parts) {
  const before = workOn(row), after = { ...before, ...parts };
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  done.push({ row, before, after, where: opened });
  undone.length = 0;
  store(row, after);
}

/** The image's changes, once a field has these values. */
function changesWith(row, members, values) {
  const changes = new Map(workOn(row).changes);
  members.forEach((name, index) => {
    if (values[index] === content.images[row].labels[name]) changes.delete(names[name]);
    else changes.set(names[name], values[index]);
  });
  return [...changes];
}

/** Moves the last action from one pile to the other, and gives where it was made. */
function replay(from, to, side) {
  const action = from.pop();
  if (!action) return null;
  to.push(action);
  store(action.row, action[side]);
  return action.where;
}

const undo = () => replay(done, undone, "before");
const redo = () => replay(undone, done, "after");

/** What the reviewer has made of one suspect label, or of an image as a whole. Nothing, if it still waits. */
function stateOf(entry) {
  const { row } = entry, { kept, checked } = workOn(row);
  if (!entry.suggested) return checked ? (isCorrected(row) ? "corrected" : "checked") : "";
  const members = suspectField(entry), values = currentValues(row, members);
  if (values === suggestedValues(entry)) return "accepted";
  if (values !== valuesIn(content.images[row].labels, members)) return "corrected";
  return kept.includes(names[members[0]]) ? "label kept" : "";
}

const stateTag = entry => stateOf(entry) && tag(stateOf(entry), "done");

/** An apostrophe keeps a spreadsheet from running a name as a formula. The reader takes it off again. */
const csvCell = text => `"${text.replace(/^(?='*[=+\-@])/, "'").replaceAll('"', '""')}"`;

function labelTable() {
  const rows = correctedImages().map(([image, { checksum, changes }]) => [image, checksum ?? "", new Map(changes)]);
  const columns = names.filter(name => rows.some(([, , changes]) => changes.has(name)));
  const lines = rows.map(([image, checksum, changes]) => [csvCell(image), checksum, ...columns.map(name => changes.get(name) ?? "")]);
  return "\ufeff" + [["image", "checksum", ...columns.map(csvCell)], ...lines].map(line => line.join(",") + "\r\n").join("");
}

function download() {
  const href = URL.createObjectURL(new Blob([labelTable()], { type: "text/csv" }));
  h("a", { href, download: "corrections.csv" }).click();
}

function showDownload() {
  const button = document.getElementById("download"), total = correctedImages().length;
  Object.assign(button, { hidden: !total, textContent: `Download ${count(total, "corrected image")}`, onclick: download });
}

// After another tab's work, this tab's earlier states would overwrite it.
addEventListener("storage", ({ key }) => {
  if (key !== STORAGE_KEY) return;
  done.length = undone.length = 0;
  restore();
});
restore();
