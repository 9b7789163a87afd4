// What the reviewer has made of each label, and the table of corrections.

const isCorrected = row => workOn(row).changes.length > 0;
const correctedImages = () => [...work].filter(([, { changes }]) => changes.length);

function currentValues(row, members) {
  const changes = new Map(workOn(row).changes);
  return members.map(name => changes.get(names[name]) ?? content.images[row].labels[name]).join("");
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

function labelTable() {
  const rows = correctedImages().map(([image, { checksum, changes }]) => [image, checksum ?? "", new Map(changes)]);
  const columns = names.filter(name => rows.some(([, , changes]) => changes.has(name)));
  // Images that were offered for labelling are no random sample, and the reader must know that.
  const offered = new Set(content.toLabel.map(row => content.images[row].name)), marked = rows.some(([image]) => offered.has(image));
  const lines = rows.map(([image, checksum, changes]) =>
    [image, checksum, ...(marked ? [offered.has(image) ? "queue" : ""] : []), ...columns.map(name => changes.get(name) ?? "")]);
  return [["image", "checksum", ...(marked ? [content.chosenBy] : []), ...columns], ...lines];
}

function showDownload() {
  const button = document.getElementById("download"), total = correctedImages().length;
  Object.assign(button, { hidden: !total, textContent: `Download ${count(total, "corrected image")}`, onclick: () => download("corrections.csv", labelTable()) });
}

addEventListener("work", showDownload);
restore();
