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
const IN_THE_TABLE = new Set(content.table.image);

/** By name, a yes, a no or a blank for each concept. An earlier search may have offered other images than this one. */
function labelledImages() {
  const cells = changes => concepts().map(({ id }) => ({ 1: "yes", 0: "no" })[new Map(changes).get(id)] ?? "");
  const answered = [...work].map(([name, { changes }]) => [name, cells(changes)]);
  return new Map(answered.filter(([name, answers]) => IN_THE_TABLE.has(name) && answers.some(Boolean)));
}

/** The reader takes names that differ only in case, spaces, hyphens or underscores for one. */
const plain = name => name.normalize("NFKC").toLowerCase().replace(/[\s_-]/g, "");
const namesake = name => naming.concepts.find(concept => plain(concept.name) === plain(name));
const tidied = typed => typed.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, " ").trim().split(/\s+/).join(" ");
const READ_OTHERWISE = /^((image|img|file|picture|photo)?(s|name|path|file|filename|id|index)?|class|label|split|group|mask|chosenby|thing|nothing|pattern\d+score)$/;

/** Why a table could not have a column of that name. Nothing, if it could. */
function faultOf(name) {
  if (!/[\p{L}\p{N}]/u.test(name)) return "A name needs a letter or a digit.";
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

const FEWEST_OF_EACH = 3, BORNE_OUT = 0.85, CLEARLY = 2.33, LIKELY = 1.64;
const sum = values => values.reduce((total, value) => total + value, 0);

/** How often a yes outscores a no of the same stratum, and the standard error of that: Mann and Whitney's test. */
function ranking(strata) {
  const pairs = sum(strata.map(([yes, no]) => yes.length * no.length));
  const wins = sum(strata.flatMap(([yes, no]) => yes.flatMap(one => no.map(other => (1 + Math.sign(one - other)) / 2))));
  return [wins / pairs, Math.sqrt(sum(strata.map(([yes, no]) => yes.length * no.length * (yes.length + no.length + 1) / 12))) / pairs];
}

/** A word and a sentence. Across classes, a background would bear out any name that goes with its class. */
function standing(pattern) {
  const concept = conceptOf(pattern), classOf = image => content.table.class[image.row];
  const sides = isAmong => ["1", "0"].map(value =>
    content.images.filter((image, row) => isAmong(image) && answerOf(row, concept) === value).map(image => image.scores[pattern.number - 1]));
  const [yes, no] = sides(() => true), [auc, error] = ranking([[yes, no]]);
  if (!yes.length && !no.length) return ["unverified", "Your labels will test this name."];
  if (Math.min(yes.length, no.length) < FEWEST_OF_EACH) return ["unverified", `It has ${yes.length} yes and ${no.length} no, and needs ${FEWEST_OF_EACH} of each.`];
  const told = `The pattern is stronger in a yes image than in a no image ${share(auc)} of the time, where chance is 50%.`;
  if (auc + LIKELY * error < BORNE_OUT) return ["labels disagree", told];
  if (auc < BORNE_OUT || auc - 0.5 < CLEARLY * error) return ["unverified", `${told} Label more.`];
  const [within, withinError] = ranking([...new Set(content.images.map(classOf))].map(name => sides(image => classOf(image) === name)));
  if (within >= BORNE_OUT && within - 0.5 >= LIKELY * withinError) return ["borne out", `${told} That holds within classes too.`];
  return ["goes with the class", `${told} But no class shows that among its own images, so anything that goes with the class would do as well.`];
}

function standingTag(pattern) {
  const [word] = standing(pattern);
  return tag(word, { "borne out": "done", "goes with the class": "justified", "labels disagree": "alert" }[word]);
}

addEventListener("storage", ({ key }) => {
  if (key !== NAMES_KEY) return;
  restoreNames();
  showView();
});
