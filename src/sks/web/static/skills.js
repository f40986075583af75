// Keeps the list of skills and its filters in sync with the URL, which is the source of truth.

import { restoreScroll } from "./memory.js";
import { UNREACHABLE, toast } from "./toast.js";

const form = document.getElementById("filters");
const { q: words, tag, scope, state } = form.elements;
let newest = new AbortController();
let isTyping = false;

/** Fetch the results for the URL. A newer call cancels this one, so no old reply is shown. */
async function showResults() {
  newest.abort();
  newest = new AbortController();
  const { signal } = newest;
  document.getElementById("results").ariaBusy = "true";
  try {
    const response = await fetch(`skills/results${location.search}`, { signal });
    const reply = new DOMParser().parseFromString(await response.text(), "text/html");
    if (signal.aborted) return;
    if (response.ok) {
      document.getElementById("results").replaceWith(reply.getElementById("results"));
      document.getElementById("announcement").textContent = document.getElementById("summary").textContent;
    } else {
      fail((reply.querySelector("main p") ?? reply.body).textContent);
    }
  } catch {
    if (!signal.aborted) fail(UNREACHABLE);
  }
}

function fail(message) {
  document.getElementById("results").ariaBusy = null;
  toast(message, true);
}

function buildUrlFromForm() {
  const fields = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return fields.size ? `./?${fields}` : "./";
}

function fillFormFromUrl() {
  const fields = new URLSearchParams(location.search);
  const wantedTag = fields.get("tag") ?? "";
  if (![...tag.options].some((option) => option.value === wantedTag)) tag.add(new Option(wantedTag, wantedTag));
  for (const field of [words, tag, scope, state]) field.value = fields.get(field.name) ?? "";
  isTyping = false;
  return showResults();
}

function skillLinks() {
  return [...document.querySelectorAll(".skill-name")];
}

// Consecutive key presses make one history entry.
form.addEventListener("input", (event) => {
  const isKey = event.target === words;
  if (isKey && isTyping) history.replaceState(null, "", buildUrlFromForm());
  else history.pushState(null, "", buildUrlFromForm());
  isTyping = isKey;
  showResults();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  isTyping = false;
  skillLinks()[0]?.focus();
});

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-view]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  await fillFormFromUrl();
  if (document.activeElement === document.body) skillLinks()[0]?.focus({ preventScroll: true });
  scrollTo(0, 0);
});

document.addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && !event.target.matches("input:not([type=checkbox])")) {
    event.preventDefault();
    words.focus();
  }
  const stops = [words, ...skillLinks()];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && stops.includes(event.target)) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  }
});

window.addEventListener("popstate", () => fillFormFromUrl().then(restoreScroll));

// The user may have typed before this script loaded.
if (words.value !== words.defaultValue) words.dispatchEvent(new Event("input", { bubbles: true }));
