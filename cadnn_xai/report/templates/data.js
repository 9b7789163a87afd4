// The view of what is amiss in the data: slices, leaks, and copies whose labels disagree.

const sideBySide = sets => h("div.strip", {}, sets.map(set => h("div.pair", {}, shownAll(set))));

VIEWS.data = () => {
  const { slices = [], leaks = [], clashes = [] } = method().data ?? {}, { unrun } = method();
  const told = kind => method().problems.filter(problem => problem.kind === kind).map(({ text }) => h("p", {}, text));
  return [
    h("h1", {}, "Weak spots and copies"),
    h("h2", {}, "Where the model does much worse"),
    told("slice").map((text, index) => [text, h("div.strip", {}, shownAll(slices[index] ?? []))]),
    note(unrun.includes("slices") ? "The images are too few to search." : told("slice").length
      ? "Each set was chosen on half of the images, and its figures come from the other half. The pictures are mostly of its errors."
      : "No set of images was much worse on both halves of the data."),
    h("h2", {}, "Test images that repeat training images"),
    told("leak").length ? [told("leak"), sideBySide(leaks)]
      : note(unrun.includes("leaks") ? "This needs the training images, and test images with class labels." : "None was found."),
    h("h2", {}, "Copies whose labels disagree"),
    clashes.length ? sideBySide(clashes) : note("None was found."),
  ];
};
