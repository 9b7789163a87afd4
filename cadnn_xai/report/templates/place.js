// Where the reviewer is. The address names it, so that links, the back button and a reload all work.
// An open image has a step of its own in the browser's history, above the view that it covers.

const parsed = hash => Object.fromEntries(new URLSearchParams(hash.slice(1)));
const address = values => "#" + new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== ""));
let here = parsed(location.hash), steppingBack = false;

/** The list that the open image belongs to, and its position there. */
let opened = { entries: [], index: 0 };

const place = () => here;
const link = (values, ...text) => h("a", { href: address({ ...values, method: here.method }) }, ...text);

function remember(changes) {
  here = { ...here, ...changes };
  if (steppingBack) return;
  const isOpen = (here.image ?? "") !== "", wasOpen = Boolean(history.state?.opened);
  if (isOpen) history[wasOpen ? "replaceState" : "pushState"]({ opened, edition: packed.length }, "", address(here));
  else if (!wasOpen) history.replaceState({}, "", address(here));
  else {
    steppingBack = true;
    history.back();
  }
}

/** Calls `navigate` whenever the reviewer goes to another address, which closing an image is not. */
function onNavigation(navigate) {
  addEventListener("popstate", () => {
    const wasOurs = steppingBack && history.state;
    steppingBack = false;
    if (wasOurs) remember({});
    else navigate(parsed(location.hash));
  });
}
