// The first step: look at each pattern, and name it, merge it or reject it.

function lit(shown) {
  const frame = framed(shown.picture, `Predicted ${shown.class}`, h("img.shade", { src: content.pictures[shown.shade], alt: "" }));
  return Object.assign(frame, { title: `${shown.name}, predicted ${shown.class}` });
}

function closeUp(shown) {
  const [left, top, right, bottom] = shown.box, [width, height] = content.size, side = right - left;
  const image = h("img", { src: content.pictures[shown.picture], alt: "Where the pattern is strongest" });
  Object.assign(image.style, { inset: "auto", width: `${100 * width / side}%`, height: `${100 * height / (bottom - top)}%`,
    left: `${-100 * left / side}%`, top: `${-100 * top / (bottom - top)}%` });
  return h("span.frame.close", {}, image);
}

/** A field that takes a name when it is left, and says why if it cannot. */
function nameField(properties, take) {
  const input = h("input", { type: "text", maxLength: 60, autocomplete: "off", ...properties }), fault = h("p.fault", { role: "alert" });
  input.onchange = () => {
    const name = tidied(input.value);
    fault.textContent = name && faultOf(name);
    if (!fault.textContent) take(name, input);
  };
  return [input, fault];
}

function services(pattern) {
  const bar = ({ class: name, lead, lost }) => {
    const filled = h("i");
    filled.style.width = share(Math.min(lead, 1));
    return h("div.bar", { title: `With the pattern weakened, ${estimate(lost)} of these images lose the class.` },
      h("span", {}, name), h("div", {}, filled), h("output", {}, share(Math.min(lead, 1))));
  };
  return pattern.serves.length ? [note("How much each class owes to it"), pattern.serves.slice(0, 3).map(bar)] : note("No class needs it by itself.");
}

function verdictLine(pattern) {
  if (isRejected(pattern)) return [tag("rejected", "alert"), link({ view: "use" }, "Step 3"), " has the command that repairs it."];
  const concept = conceptOf(pattern), others = concept ? patternsOf(concept).filter(other => other !== pattern) : [];
  return concept ? [standingTag(pattern), others.length > 0 && `Merged with ${others.map(other => other.number).join(", ")}. `, standing(pattern)[1]] : [];
}

function patternCard(pattern) {
  const { number, recurs, restates, strongest, within } = pattern;
  const [input, fault] = nameField({ ariaLabel: `Name of pattern ${number}`, placeholder: "What is it?" }, name => namePattern(pattern, name));
  input.onkeydown = ({ key }) => {
    const fields = [...document.querySelectorAll("#view input[type=text]:enabled")];
    if (key === "Enter" && !(tidied(input.value) && faultOf(tidied(input.value)))) fields[fields.indexOf(input) + 1].focus();
  };
  const merge = h("select", { ariaLabel: `Merge pattern ${number} with`, onchange: () => namePattern(pattern, merge.value) });
  const reject = h("button", { onclick: () => setVerdict(pattern, isRejected(pattern) ? undefined : REJECTED) }), verdict = h("p.note");
  const card = h("article.pattern", { id: `pattern-${number}` },
    h("div", {},
      h("h3", {}, `Pattern ${number} `,
        !recurs && h("span.tag.alert", { title: "A second search, on other images, found nothing much like it." }, "does not recur"),
        restates && h("span.tag", { title: "Its score alone tells this class from all the others." }, `restates ${restates}`)),
      input, fault, h("p.buttons", {}, merge, reject), verdict, services(pattern)),
    h("div.evidence", {},
      h("div.six", {}, strongest.map(lit)),
      h("div.lower", {},
        h("figure", {}, h("div.six", {}, strongest.map(closeUp)), h("figcaption", {}, "Close up")),
        within && [["most", "with most of it"], ["least", "with least"]].map(([side, words]) =>
          h("figure", {}, h("div.three", {}, within[side].map(shown => framed(shown.picture, shown.name))), h("figcaption", {}, `${within.class} ${words}`))))));
  return live(card, () => {
    const others = concepts().filter(concept => concept !== conceptOf(pattern));
    if (document.activeElement !== input && !fault.textContent) input.value = conceptOf(pattern)?.name ?? "";
    merge.replaceChildren(h("option", { value: "" }, "Merge with…"), ...others.map(({ name }) => h("option", { value: name }, name)));
    input.disabled = isRejected(pattern);
    merge.disabled = isRejected(pattern) || !others.length;
    reject.textContent = isRejected(pattern) ? "Take back" : "Reject";
    card.classList.toggle("rejected", isRejected(pattern));
    verdict.replaceChildren(h("span", {}, verdictLine(pattern)));
  });
}

function conceptList() {
  const item = concept => h("li", {}, h("strong", {}, concept.name), " ",
    h("span.note", {}, patternsOf(concept).length ? `pattern ${patternsOf(concept).map(({ number }) => number).join(", ")}` : "your own"), " ",
    h("button", { ariaLabel: `Remove ${concept.name}`, onclick: () => removeConcept(concept) }, "Remove"));
  const [input, fault] = nameField({ ariaLabel: "A concept of your own", placeholder: "Add a concept of your own" }, (name, field) => {
    field.value = "";
    if (name) addConcept(name);
  });
  return [
    h("h2", {}, "Your concepts"),
    live(h("ul.named"), list => list.replaceChildren(...concepts().map(item))),
    h("p.buttons", {}, input, h("button", {}, "Add")), fault,
    h("p.next", {}, h("a.go", { href: address({ view: "label" }) }, `Next: label ${Math.min(content.first, content.images.length)} images`)),
  ];
}

function namingView() {
  const shades = h("input", { type: "checkbox", checked: !document.body.matches(".unshaded"), onchange: () => document.body.classList.toggle("unshaded") });
  return [
    h("p", {}, h("strong", {}, "Name"), " what the outlined parts of a pattern's pictures have in common, in words that you could answer yes or no to for any image. ",
      "One or two for each class are enough, so skip what you cannot name. ",
      h("strong", {}, "Reject"), " what should decide nothing, such as a background or a mark, in every pattern that shows it."),
    h("p.note", {}, h("label", {}, shades, " Show the outlines."),
      content.hasPlaces ? " The model also sees some way around each." : " This layer has no places, so they are only an estimate."),
    content.patterns.map(patternCard),
    conceptList(),
  ];
}
