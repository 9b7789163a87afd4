// Show the view that the address names, as the reviewer left it.

const methodChooser = document.querySelector("#method select"), SPOTS_KEY = `cadnn-xai places ${content.key}`;
const viewAddress = values => address(Object.fromEntries(Object.entries({ ...values, image: "" }).sort()));
const listForm = () => document.querySelector(".filters");
/** How far each view was scrolled and its list extended, and the filters that the queue last had. */
let spots = { views: {}, queue: {} };
try {
  spots = JSON.parse(sessionStorage.getItem(SPOTS_KEY)) ?? spots;
} catch { /* without storage, they last until a reload */ }

function keepSpot() {
  spots.views[viewAddress(here)] = { scroll: scrollY, shown: document.querySelectorAll(".entry").length };
  if (here.view === "queue") spots.queue = { ...here, image: "" };
  try {
    sessionStorage.setItem(SPOTS_KEY, JSON.stringify(spots));
  } catch { /* as above */ }
}

function showView(isReturn) {
  const { view, to, method: chosen } = here, known = Object.hasOwn(VIEWS, view ?? "");
  document.getElementById("overview").hidden = known;
  document.getElementById("method").hidden = !known || content.methods.length < 2;
  document.getElementById("view").replaceChildren(h("div", {}, known && VIEWS[view]()));
  methodChooser.value = content.methods.indexOf(method());
  for (const tab of document.querySelectorAll("nav a")) {
    const filters = tab.dataset.view === "queue" && view !== "queue" ? spots.queue : {};
    tab.href = address({ ...filters, view: tab.dataset.view, method: chosen });
    tab.ariaCurrent = tab.dataset.view === (known ? view : "overview") ? "page" : null;
  }
  const spot = (isReturn || view === "queue") && spots.views[viewAddress(here)], section = to && document.getElementById(to);
  if (spot) listForm()?.redraw(spot.shown);
  if (section && !spot) section.scrollIntoView();
  else scrollTo(0, spot ? spot.scroll : 0);
}

/** The list comes from the history, unless that was made by an earlier report at this address. */
function reopen(image, state) {
  if (state?.edition === packed.length) return showImage(state.opened.entries, state.opened.index);
  const entries = listForm()?.entries ?? [], index = entries.findIndex(entry => entry.row == image);
  showImage(index < 0 ? [{ row: image }] : entries, Math.max(index, 0));
}

function navigate(next, isFirst = false) {
  const { state } = history, isSameView = !isFirst && viewAddress(next) === viewAddress(here);
  if (!isFirst) keepSpot();
  here = { ...next, image: "" };
  if (!state) remember({});
  if (isSameView && dialog.open) hideImage();
  else if (!isSameView) {
    dialog.close();
    showView(Boolean(state));
  }
  if (Object.hasOwn(content.images, next.image ?? "")) reopen(next.image, state);
}

// The first screen was written as plain text, with the names in it.
const texts = document.createTreeWalker(document.getElementById("overview"), NodeFilter.SHOW_TEXT), reversing = [];
while (texts.nextNode()) if (RIGHT_TO_LEFT.test(texts.currentNode.data)) reversing.push(texts.currentNode);
for (const text of reversing) text.replaceWith(...isolated(text.data));

for (const holder of document.querySelectorAll("[data-exhibit]")) {
  const shown = content.methods[holder.dataset.method], kind = holder.dataset.exhibit;
  const edit = shown.edits.find(tried => tried.name === kind);
  if (kind === "leak") holder.append(sideBySide(shown.data?.leaks.slice(0, 1) ?? []));
  else holder.append(edit ? pairs(edit.pairs.slice(0, 1)) : shortcutExhibit(shown, kind));
}
methodChooser.onchange = () => { location.hash = address({ ...here, method: methodChooser.value }); };
history.scrollRestoration = "manual";
addEventListener("pagehide", keepSpot);
onNavigation(navigate);
navigate(here, true);
