// The reviewer's work: kept in the browser, and downloaded as a label table.
// It goes by the names of images and labels, so that it outlives this one page. A value is "1", "0" or "?".

const STORAGE_KEY = `cadnn-xai corrections ${content.key}`;
let reviewed = new Map();

function withStorage(action) {
  try {
    action();
  } catch {
    document.getElementById("unsaved").hidden = false;
  }
}

function restore() {
  withStorage(() => { reviewed = new Map(JSON.parse(localStorage.getItem(STORAGE_KEY))); });
  showDownload();
}

const changesOf = row => new Map(reviewed.get(content.images[row].name)?.changes);
const isReviewed = row => reviewed.has(content.images[row].name);
const isCorrected = row => changesOf(row).size > 0;

function currentLabels(row) {
  const changes = changesOf(row);
  return names.map((name, index) => changes.get(name) ?? content.images[row].labels[index]);
}

function keep(row, changes) {
  const { name, checksum } = content.images[row];
  if (changes) reviewed.set(name, { checksum, changes: [...changes] });
  else reviewed.delete(name);
  withStorage(() => localStorage.setItem(STORAGE_KEY, JSON.stringify([...reviewed])));
  showDownload();
}

/** `values` has [position of a name, value]. With none, it only marks the image as reviewed. */
function correct(row, values) {
  const changes = changesOf(row), current = currentLabels(row);
  for (const [name, value] of values.filter(([name, value]) => value !== current[name])) {
    if (value === content.images[row].labels[name]) changes.delete(names[name]);
    else changes.set(names[name], value);
  }
  keep(row, changes);
}

const undo = row => keep(row, null);
const correctedImages = () => [...reviewed].filter(([, { changes }]) => changes.length);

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

addEventListener("storage", restore); // another tab's work
restore();
