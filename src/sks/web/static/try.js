// Lets Enter send the prompt, and keeps the result in sync with the input and the library.

import { readFields, fill, post } from "./actions.js";
import { restoreScroll } from "./memory.js";
import { toast } from "./toast.js";

const PAUSE_MILLISECONDS = 300;
const [prompt, result] = ["prompt", "result"].map((id) => document.getElementById(id));
let timer;
let latest = 0;

async function tryAgain() {
  const number = ++latest;
  if (!prompt.value.trim()) return result.replaceChildren();
  try {
    const { html } = await post("try/suggest", readFields(prompt.form));
    if (number === latest) fill(result, html);
  } catch (error) {
    toast(error.message, true);
  }
}

prompt.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  prompt.form.requestSubmit();
});

prompt.addEventListener("input", () => {
  clearTimeout(timer);
  if (result.hasChildNodes()) timer = setTimeout(tryAgain, PAUSE_MILLISECONDS);
});

document.addEventListener("refresh", tryAgain);
tryAgain().then(restoreScroll);
