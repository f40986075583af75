// The skills that are selected in the list. They stay selected through searches and pages.

const form = document.getElementById("selection");
const selected = new Set();
const boxes = () => document.querySelectorAll("[data-selects]");

function checkBoxes() {
  for (const box of boxes()) box.checked = selected.has(box.value);
}

function show() {
  checkBoxes();
  form.hidden = !selected.size;
  document.getElementById("selected-count").textContent = selected.size;
  const field = (value) => Object.assign(document.createElement("input"), { type: "hidden", name: "ids[]", value });
  document.getElementById("selected-ids").replaceChildren(...[...selected].map(field));
}

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-selects]")) return;
  if (target.checked) selected.add(target.value);
  else selected.delete(target.value);
  show();
});

document.getElementById("select-page").addEventListener("click", () => {
  for (const box of boxes()) selected.add(box.value);
  show();
});

document.getElementById("select-none").addEventListener("click", () => {
  selected.clear();
  show();
});

// A search or a refresh replaces the rows.
new MutationObserver(checkBoxes).observe(document.querySelector("main"), { childList: true, subtree: true });

// The browser may have restored the boxes, or the user checked one before this script loaded.
for (const box of boxes()) if (box.checked) selected.add(box.value);
show();
