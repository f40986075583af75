// Keeps the scroll position, and the text of each field that has `data-draft`, through a reload or
// Back. Both last as long as the tab. A server's fields hold secrets, so they are never saved.

const draftKey = (field) => `${location.pathname.split("/").slice(2)} ${field.name}`; // the secret changes
const draftsIn = (part) => part.querySelectorAll("[data-draft]");

export function saveDrafts() {
  for (const field of draftsIn(document)) {
    try {
      sessionStorage.setItem(draftKey(field), field.value);
    } catch {
      sessionStorage.removeItem(draftKey(field)); // it is too long, and an older text would mislead
    }
  }
}

export function dropDrafts(part = document) {
  for (const field of draftsIn(part)) sessionStorage.removeItem(draftKey(field));
}

export function restoreScroll() {
  if (history.state?.scroll) scrollTo(0, history.state.scroll);
}

function saveScroll() {
  history.replaceState({ scroll: scrollY }, "", location.href);
}

for (const field of draftsIn(document)) field.value ||= sessionStorage.getItem(draftKey(field)) ?? "";
document.addEventListener("input", () => saveDrafts());

history.scrollRestoration = "manual";
const scrollAtFirst = history.state?.scroll;
// A field that takes the focus by itself scrolls the page first.
window.addEventListener("load", () => requestAnimationFrame(() => scrollAtFirst && scrollTo(0, scrollAtFirst)));
document.addEventListener("scrollend", saveScroll);
document.addEventListener("click", saveScroll, { capture: true });
