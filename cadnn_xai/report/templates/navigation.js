// Show the view that the address names, so that links, the back button and a reload all work.

const methodChooser = document.querySelector("#method select");

function navigate() {
  const { view, to, image, method: chosen } = place(), known = Object.hasOwn(VIEWS, view ?? "");
  if (dialog.open && !image) dialog.close();
  document.getElementById("overview").hidden = known;
  document.getElementById("method").hidden = !known || content.methods.length < 2;
  document.getElementById("view").replaceChildren(h("div", {}, known && VIEWS[view]()));
  methodChooser.value = content.methods.indexOf(method());
  for (const tab of document.querySelectorAll("nav a")) {
    tab.href = address({ view: tab.dataset.view, method: chosen });
    tab.ariaCurrent = tab.dataset.view === (known ? view : "overview") ? "page" : null;
  }
  const section = to && document.getElementById(to);
  if (section) section.scrollIntoView();
  else scrollTo(0, 0);
  if (Object.hasOwn(content.images, image ?? "")) {
    const index = view === "queue" ? opened.entries.findIndex(entry => entry.row == image) : -1;
    showImage(index < 0 ? [{ row: image }] : opened.entries, Math.max(index, 0));
  }
}

for (const holder of document.querySelectorAll("[data-exhibit]")) {
  const { patches, edits } = content.methods[holder.dataset.method];
  const edit = edits.find(own => own.name === holder.dataset.exhibit);
  // A real sign of one class can outrank a mark on another, so several suspects are shown.
  const strongest = patches.slice(0, 3).map(own => captioned(boxed(own.patches[0]), `${own.class} ${share(own.flips.value)}`));
  holder.append(edit ? pairs(edit.pairs.slice(0, 1)) : h("div.strip", {}, strongest));
}
methodChooser.onchange = () => { location.hash = address({ ...place(), method: methodChooser.value }); };
addEventListener("hashchange", navigate);
navigate();
