// The first screen's problems, told again wherever they apply.

const isGrave = ({ level }) => level === "serious" || level === "look first";
const problemsAbout = involved => method().problems.filter(({ about }) => about.some(name => involved.includes(name)));
/** Notes find no fault. */
const faultsIn = involved => problemsAbout(involved).filter(({ level }) => level !== "note");
const problemTag = involved => faultsIn(involved).some(isGrave) && tag("known problem", "grave");

/** Its words may name only a few of its subjects, so those among `involved` follow. */
function problemNote(problem, involved = []) {
  const subjects = problem.about.filter(name => involved.includes(name));
  const element = h("p.problem.again", {}, h("span.level", {}, problem.level), " ", problem.text, " ",
    subjects.length > 0 && problem.about.length > 1 && ["It applies here to ", joined(subjects.map(nameLink), ", "), ". "],
    h("a", { href: problem.link }, "Evidence"));
  element.dataset.level = problem.level;
  return element;
}
