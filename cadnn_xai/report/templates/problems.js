// The first screen's problems, told again wherever they apply.

const isGrave = ({ level }) => level === "serious" || level === "look first";
const problemsAbout = involved => method().problems.filter(({ about }) => about.some(name => involved.includes(name)));
/** Notes find no fault. */
const faultsIn = involved => problemsAbout(involved).filter(({ level }) => level !== "note");
const problemTag = involved => faultsIn(involved).some(isGrave) && tag("known problem", "grave");

function problemNote(problem) {
  const element = h("p.problem.again", {}, h("span.level", {}, problem.level), " ", problem.text, " ", h("a", { href: problem.link }, "Evidence"));
  element.dataset.level = problem.level;
  return element;
}
