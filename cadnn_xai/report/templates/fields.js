// Labels as a reviewer reads them. A field is one name, or names that exclude each other, and it goes by their positions.

/** The class or classes first. */
const FIELDS = names.flatMap((_, name) => {
  const group = content.groups.find(members => members.includes(name)) ?? [name];
  return group[0] === name ? [group] : [];
});
const fieldOf = name => FIELDS.find(members => members.includes(name));
const valuesIn = (labels, members) => members.map(name => labels[name]).join("");
const allowsNone = members => members.length === 1 || !content.exhaustive.includes(members[0]);

/** Nothing, for a group that only the ontology or the labels hold together. */
function fieldName(members) {
  if (members.length === 1) return names[members[0]];
  if (members[0] < content.classCount) return "Class";
  const headings = new Set(members.map(name => names[name].split(": ")[0]));
  return headings.size === 1 ? [...headings][0] : "";
}

const NAMELESS = FIELDS.filter(members => !fieldName(members));
const fieldTitle = members => fieldName(members) || `Concept group ${NAMELESS.indexOf(members) + 1}`;

/** Each as [text, the members' values]. */
function fieldOptions(members) {
  if (members.length === 1) return [["present", "1"], ["absent", "0"], ["unknown", "?"]];
  const heading = `${fieldName(members)}: `, short = name => (name.startsWith(heading) ? name.slice(heading.length) : name);
  return [
    ...members.map(chosen => [short(names[chosen]), members.map(name => +(name === chosen)).join("")]),
    ...(allowsNone(members) ? [["none of these", "0".repeat(members.length)]] : []),
    ["unknown", "?".repeat(members.length)],
  ];
}

function wording(members, values) {
  const known = fieldOptions(members).find(([, option]) => option === values);
  return known?.[0] ?? (members.filter((_, index) => values[index] === "1").map(name => names[name]).join(" and ") || "partly unknown");
}

/** What the network's own scores say of a field, as [values, text, score]. */
function networkReading(members, scores) {
  if (!members.every(name => scores.has(name))) return [];
  const none = allowsNone(members) ? 100 - members.reduce((sum, name) => sum + scores.get(name), 0) : 0;
  const best = members.reduce((one, other) => (scores.get(other) > scores.get(one) ? other : one));
  const values = members.map(name => +(name === best && scores.get(best) >= none)).join("");
  return [values, wording(members, values), percent(Math.max(none, scores.get(best)))];
}

// A suspect is an image's `row`, with the values that are `suggested` for one field.

const suspectField = ({ suggested }) => fieldOf(suggested[0][0]);

function suggestedValues(suspect) {
  const changes = Object.fromEntries(suspect.suggested.map(([name, holds]) => [name, holds ? "1" : "0"]));
  return valuesIn(Object.assign([...content.images[suspect.row].labels], changes), suspectField(suspect));
}

function suggestionText(suspect) {
  const members = suspectField(suspect), given = wording(members, valuesIn(content.images[suspect.row].labels, members));
  const opening = fieldName(members) ? [h("bdi", {}, fieldName(members)), ": labelled "] : "Labelled ";
  const [read, , score] = networkReading(members, scoresOf(method().cards[suspect.row])), values = suggestedValues(suspect);
  return [opening, h("bdi", {}, given), ", but it may be ", h("strong", {}, wording(members, values)), read === values && ` (score ${score})`, ". ",
    problemTag(suggestedNames(suspect))];
}
