// The page's data, and small parts that every view uses.

const packed = Uint8Array.from(atob(document.getElementById("content").textContent), letter => letter.charCodeAt(0));
const content = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
const names = content.names;

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u200f\u202a-\u202e\u2066-\u2069]/;
const OVERRIDES = /[\u202a-\u202e]/g, ISOLATES = /[\u2066-\u2069]/g;
const reversingNames = [...names, ...content.methods.map(entry => entry.name)].filter(name => RIGHT_TO_LEFT.test(name))
  .sort((one, other) => other.length - one.length).map(name => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
const REVERSING_NAME = new RegExp(`(${reversingNames.join("|") || "(?!)"})`);

/** An unmatched isolate would end the element's own, or keep it from ending. */
const bdi = text => Object.assign(document.createElement("bdi"), { textContent: text.replace(ISOLATES, "") });

/** Text in which a name's direction reaches nothing else. A name that English has reworded loses its overrides. */
function isolated(text) {
  if (!RIGHT_TO_LEFT.test(text)) return [text];
  return text.split(REVERSING_NAME).map((part, index) => (index % 2 ? bdi(part) : part.replace(OVERRIDES, "").replace(ISOLATES, "")));
}

/** An element, as in h("p.note", {title: "…"}, "text", [others]). Strings only ever become text. */
function h(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  const parts = children.flat(Infinity).filter(child => child || child === 0);
  element.append(...parts.flatMap(part => (typeof part === "string" ? isolated(part) : part)));
  return element;
}

const method = () => content.methods[place().method] ?? content.methods[0];

const count = (number, noun, plural = noun + "s") => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
const share = value => `${Math.round(100 * value)}%`;
const estimate = ({ value, low, high }) => `${share(value)} (${share(low)} to ${share(high)})`;
const note = (...text) => h("p.note", {}, ...text);
const joined = (parts, word) => parts.map((part, index) => [index > 0 && word, part]);
const fileName = row => h("span.file", {}, bdi(content.images[row].name));
const tag = (text, kind = "") => h("span", { className: `tag ${kind}` }, text);

/** A network's score is never shown as certain. */
const percent = score => (score === undefined ? "not seen" : score < 1 ? "<1%" : score > 99 ? ">99%" : `${score}%`);

function scoresOf(card) {
  const bytes = atob(card.scores);
  return new Map(method().outputs.map((name, index) => [name, bytes.charCodeAt(index)]).filter(([, score]) => score <= 100));
}

/** A picture from the album, with anything that is to lie over it. */
function framed(picture, description, ...over) {
  const frame = h("span.frame", {}, h("img", { src: content.pictures[picture], alt: description }), over);
  frame.style.aspectRatio = content.size.join("/");
  return frame;
}

/** A narrow column may break a long name after an underscore, rather than anywhere. */
const breakable = text => text.split(/(?<=_)/).map(part => [part, h("wbr")]);
const captioned = (frame, caption) => h("figure", {}, frame, h("figcaption", {}, breakable(caption)));

/** The name of a class or concept, leading to its own view where there is one. */
function nameLink(name) {
  const view = name < content.classCount ? "classes" : "concepts";
  const item = method()[view]?.findIndex(entry => entry.name === name) ?? -1;
  return item < 0 ? names[name] : link({ view, item }, names[name]);
}

function isWrong(row) {
  const { labels } = content.images[row], { predicted } = method().cards[row];
  const denied = name => labels[name] === (predicted.includes(name) ? "0" : "1");
  return Boolean(labels) && method().outputs.some(name => name < content.classCount && denied(name));
}

const isDenied = (row, [name, holds]) => content.images[row].labels?.[name] === (holds ? "0" : "1");

function labelledClasses(row) {
  const labels = content.images[row].labels.slice(0, content.classCount);
  const labelled = names.filter((_, name) => labels[name] === "1");
  return labelled.join(", ") || (labels.includes("?") ? "unknown" : "no class");
}

document.body.classList.toggle("wide", content.size[0] > 2 * content.size[1]);
document.body.classList.toggle("tiny", Math.max(...content.size) <= 32);
