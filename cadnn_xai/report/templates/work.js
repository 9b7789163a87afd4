// A person's work on images: kept in the browser, undone step by step, and downloaded as a table.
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

const showWork = () => dispatchEvent(new Event("work"));

const UNTOUCHED = { changes: [], kept: [], checked: false };
const workOn = row => ({ ...UNTOUCHED, ...work.get(content.images[row].name) });
const isTouched = ({ changes, kept, checked }) => changes.length > 0 || kept.length > 0 || checked;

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

/** An apostrophe keeps a spreadsheet from running a name as a formula. The reader takes it off again. */
function csvCell(text) {
  const guarded = text.replace(/^(?='*[=+\-@])/, "'");
  return /^[\w?./-]*$/.test(guarded) ? guarded : `"${guarded.replaceAll('"', '""')}"`;
}

function download(name, rows) {
  const text = "\ufeff" + rows.map(row => row.map(csvCell).join(",") + "\r\n").join("");
  h("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download: name }).click();
}

const keyed = (key, text, onclick) => h("button", { type: "button", onclick }, text, h("kbd", {}, key));

/** What keeps each part of the page true to the reviewer's work. Parts change in place, so a click is never lost. */
let updates = [];
addEventListener("work", () => updates.forEach(update => update()));

function live(element, update) {
  updates.push(() => update(element));
  update(element);
  return element;
}

// After another tab's work, this tab's earlier states would overwrite it.
addEventListener("storage", ({ key }) => {
  if (key !== STORAGE_KEY) return;
  done.length = undone.length = 0;
  restore();
});
