// The user's concepts: their names, the patterns that they stand for, and whether the labels bear those names out.
// Labels go by a concept's `id`, so they outlast a new name and a new search. Patterns with one name are merged.

const NAMES_KEY = `${STORAGE_KEY} names`, REJECTED = "rejected";
/** `verdicts` has, by each pattern's key, the id of its concept or that it was rejected. */
let naming = { concepts: [], verdicts: {} };

function restoreNames() {
  withStorage(() => { naming = JSON.parse(localStorage.getItem(NAMES_KEY)) ?? naming; });
}

function storeNames() {
  withStorage(() => localStorage.setItem(NAMES_KEY, JSON.stringify(naming)));
  showWork();
}

const concepts = () => naming.concepts.filter(concept => !concept.removed);
const conceptOf = pattern => concepts().find(({ id }) => id === naming.verdicts[pattern.key]);
const patternsOf = concept => content.patterns.filter(pattern => conceptOf(pattern) === concept);
const isRejected = pattern => naming.verdicts[pattern.key] === REJECTED;
const answerOf = (row, concept) => new Map(workOn(row).changes).get(concept.id);
const hasLabels = concept => [...work.values()].some(({ changes }) => changes.some(([id]) => id === concept.id));

/** The reader takes names that differ only in case, spacing or marks for one. */
const plain = name => name.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const namesake = name => naming.concepts.find(concept => plain(concept.name) === plain(name));
const tidied = typed => typed.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " ").trim().split(/\s+/).join(" ");
const READ_OTHERWISE = /^((image|img|file|picture|photo)?(s|name|path|file|filename|id|index)?|class|label|split|group|chosenby|thing|nothing|pattern\d+score)$/;

/** Why a table could not have a column of that name. Nothing, if it could. */
function faultOf(name) {
  if (!plain(name)) return "A name needs a letter or a digit.";
  if (names.some(other => plain(other) === plain(name))) return "That is a class. Name what you see, so that it can be a reason for the class.";
  return READ_OTHERWISE.test(plain(name)) ? "A label table has another use for that heading. Choose another name." : "";
}

/** The concept of that name, which is made or brought back if need be. */
function conceptNamed(name) {
  if (!namesake(name)) naming.concepts.push({ id: `concept ${naming.concepts.length}`, name });
  return Object.assign(namesake(name), { removed: false });
}

/** A concept that loses its last pattern stays only if work went into it. */
function setVerdict(pattern, verdict) {
  const earlier = conceptOf(pattern);
  naming.verdicts[pattern.key] = verdict;
  if (earlier && !patternsOf(earlier).length && !earlier.isOwn && !hasLabels(earlier)) earlier.removed = true;
  storeNames();
}

function namePattern(pattern, name) {
  const present = conceptOf(pattern), isAlone = present && patternsOf(present).length === 1;
  if (isAlone && name && (namesake(name) ?? present) === present) present.name = name;
  setVerdict(pattern, name ? conceptNamed(name).id : undefined);
}

function addConcept(name) {
  conceptNamed(name).isOwn = true;
  storeNames();
}

/** Its labels stay in the browser, and come back with its name. */
function removeConcept(concept) {
  for (const pattern of patternsOf(concept)) delete naming.verdicts[pattern.key];
  concept.removed = true;
  storeNames();
}

const FEWEST_OF_EACH = 3, BORNE_OUT = 0.85, CLEARLY = 2.33;

/** Whether the pattern is stronger in the images labelled yes than in those labelled no, by Mann and Whitney's test. */
function standing(pattern) {
  const concept = conceptOf(pattern), score = image => image.scores[pattern.number - 1];
  const [yes, no] = ["1", "0"].map(value => content.images.filter((_, row) => answerOf(row, concept) === value));
  const counts = `${yes.length} yes and ${no.length} no`, pairs = yes.length * no.length;
  if (!yes.length && !no.length) return ["unverified", "Your labels will test this name."];
  if (Math.min(yes.length, no.length) < FEWEST_OF_EACH) return ["unverified", `It has ${counts}, and needs ${FEWEST_OF_EACH} of each.`];
  const auc = yes.flatMap(one => no.map(other => (1 + Math.sign(score(one) - score(other))) / 2)).reduce((a, b) => a + b) / pairs;
  const error = Math.sqrt((yes.length + no.length + 1) / (12 * pairs));
  const told = `The pattern is stronger in a yes image than in a no image ${share(auc)} of the time, where chance is 50%.`;
  if (auc + 1.64 * error < BORNE_OUT) return ["labels disagree", told];
  if (auc < BORNE_OUT || auc - 0.5 < CLEARLY * error) return ["unverified", `${told} Label more.`];
  const classOf = image => content.table.class[image.row], varies = yes.some(one => no.some(other => classOf(one) === classOf(other)));
  return ["borne out", varies ? told : `${told} No class has both, so anything that goes with the class would do as well.`];
}

function standingTag(pattern) {
  const [word] = standing(pattern);
  return tag(word, { "borne out": "done", "labels disagree": "alert" }[word]);
}

addEventListener("storage", ({ key }) => {
  if (key !== NAMES_KEY) return;
  restoreNames();
  showView();
});
