// Clears a dialog when it closes, so that no typed secret stays in the page.

import { refresh } from "./live.js";

function clear({ target: dialog }) {
  if (!dialog.matches(".server-dialog")) return;
  dialog.querySelector("form").reset();
  dialog.querySelector(".form-failure")?.remove();
  dialog.querySelector("#pasted")?.replaceChildren();
  refresh();
}

document.addEventListener("close", clear, { capture: true });
