// The view of shortcuts: what is spread over the picture, and patches.

const UNSEARCHED = "The images are too few to search for shortcuts.";
const suspectsIn = (suspects, classView) => suspects.filter(suspect => method().classes[suspect.column] === classView);
const titledPairs = (title, all) => all.length > 0 && [h("h4", {}, title), pairs(all)];
const lostNote = ({ lost, lost_control: control }, how, like) =>
  lost && `${how}, ${estimate(lost)} of the class's images lose it, against ${share(control.value)} ${like}.`;

function boxed({ picture, box: [left, top, right, bottom] }) {
  const [width, height] = content.size, box = h("span.box");
  box.style.inset = [top / height, 1 - right / width, 1 - bottom / height, left / width].map(part => `${100 * part}%`).join(" ");
  return framed(picture, "A suspect patch in its image", box);
}

const patchParts = suspect => [
  h("h3", {}, `${suspect.class}: ${suspect.cause}`),
  note(`Pasted on other images, it turns ${estimate(suspect.flips)} into this class, against ${share(suspect.control.value)} for other patches. `
    + (lostNote(suspect, "When it is painted over", "for a place beside it") ?? "")),
  h("div.strip.large", {}, suspect.patches.map(boxed)),
  titledPairs("Before and after the first is pasted", suspect.pairs),
];

const spreadParts = suspect => [
  h("h3", {}, `Pictures of ${suspect.class} are ${suspect.cause} `,
    suspect.kind === "spread" ? tag("the network acts on it", "alert") : tag("only in the data")),
  note(`The background alone tells the class with an AUC of ${suspect.spread.giveaway.value.toFixed(2)}, where chance is 0.50. `
    + `${lostNote(suspect, "When the difference is removed", "in a control") ?? ""} `
    + `When it is added, ${estimate(suspect.flips)} of other images turn into the class, against ${share(suspect.control.value)}.`),
  titledPairs("Its pictures, before and after the difference is removed", suspect.removed),
  titledPairs("Other pictures, before and after it is added", suspect.added),
];

function shortcutParts(spread, patches) {
  if (!spread.length && !patches.length) return note(method().searched ? "The short search found none." : UNSEARCHED);
  return [note(content.judgement), spread.map(spreadParts), patches.map(patchParts)];
}

/** For the first screen. */
function shortcutExhibit({ spread, patches }, kind) {
  if (kind === "spread") return pairs([...spread[0].removed, ...spread[0].added].slice(0, 1));
  const worst = patches.filter(({ level }) => level === patches[0].level).slice(0, 3);
  return h("div.strip", {}, worst.map(suspect => captioned(boxed(suspect.patches[0]), suspect.class)));
}
