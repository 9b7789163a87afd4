// The page's data, the place that its address names, and small parts that every view uses.

const packed = Uint8Array.from(atob(document.getElementById("content").textContent), letter => letter.charCodeAt(0));
const content = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
const names = content.names;

/** An element, as in h("p.note", {title: "…"}, "text", [others]). Strings only ever become text. */
function h(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(child => child || child === 0));
  return element;
}

const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = values => "#" + new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== ""));
const remember = changes => history.replaceState(null, "", address({ ...place(), ...changes }));
const method = () => content.methods[place().method] ?? content.methods[0];
const link = (values, ...text) => h("a", { href: address({ ...values, method: place().method }) }, ...text);

const count = (number, noun, plural = noun + "s") => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
const share = value => `${Math.round(100 * value)}%`;
const estimate = ({ value, low, high }) => `${share(value)} (${share(low)} to ${share(high)})`;
const note = (...text) => h("p.note", {}, ...text);
const tag = (text, kind = "") => h("span", { className: `tag ${kind}` }, text);

/** A network's score is never shown as certain. */
const percent = score => (score < 1 ? "<1%" : score > 99 ? ">99%" : `${score}%`);

function scoresOf(card) {
  const bytes = atob(card.scores);
  return new Map(method().outputs.map((name, index) => [name, bytes.charCodeAt(index)]));
}

/** A picture from the album, with anything that is to lie over it. */
function framed(picture, description, ...over) {
  const frame = h("span.frame", {}, h("img", { src: content.pictures[picture], alt: description }), over);
  frame.style.aspectRatio = content.size.join("/");
  return frame;
}

const captioned = (frame, ...caption) => h("figure", {}, frame, h("figcaption", {}, ...caption));

/** The name of a class or concept, leading to its own view where there is one. */
function nameLink(name) {
  const view = name < content.classCount ? "classes" : "concepts";
  const item = method()[view]?.findIndex(own => own.name === name) ?? -1;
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
  const own = names.filter((_, name) => labels[name] === "1");
  return own.join(", ") || (labels.includes("?") ? "unknown" : "no class");
}

document.body.classList.toggle("wide", content.size[0] > 2 * content.size[1]);
document.body.classList.toggle("tiny", Math.max(...content.size) <= 32);
