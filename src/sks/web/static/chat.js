// Polls for the answer that is running in the server, and sends requests, approvals and attachments.

import { clearSent, fetchOrThrow, post } from "./actions.js";
import { parseHtml, refresh, tellOtherTabs } from "./live.js";
import { dropDrafts, saveDrafts } from "./memory.js";
import { morph } from "./morph.js";
import { UNREACHABLE, clearFailure, toast } from "./toast.js";

const PAUSE_MILLISECONDS = 60;
const RETRY_MILLISECONDS = 1000;
const OTHERS_MILLISECONDS = 2000;
const NEAR_PIXELS = 8;
const byId = (id) => document.getElementById(id);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const [chat, thread, composer, request] = ["chat", "thread", "composer", "request"].map(byId);
const talk = thread.parentElement;
let revision = Number(chat.dataset.revision);
let isFollowing = false;
let mayBeBehind = false;
let isAtEnd = true;
let lastScroll = scrollY;
/** Resolves to the failures of the uploads that are under way. */
let uploads = null;

/** Return this conversation's URL, creating the conversation if needed. */
async function address() {
  if (!chat.dataset.id) {
    chat.dataset.id = (await post("chat/new")).id;
    dropDrafts();
    history.replaceState(null, "", `chat/${chat.dataset.id}`);
    saveDrafts();
  }
  return `chat/${chat.dataset.id}`;
}

/** Do some work while an element shows progress, and tell the user if it fails. */
async function attempt(element, work) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  clearFailure();
  try {
    await work();
  } catch (error) {
    toast(error.message, true);
  } finally {
    element.ariaBusy = null;
  }
}

async function act(verb, fields) {
  await post(`${await address()}/${verb}`, fields);
  tellOtherTabs();
  refresh();
}

const hiddenBelow = () => talk.getBoundingClientRect().bottom - innerHeight;

function scrollToEnd() {
  isAtEnd = true;
  scrollBy(0, Math.max(0, hiddenBelow() + 16));
}

// Only the user's own scrolling stops the page from following. The thread can also grow by itself,
// as when the Files pane opens and makes it narrower.
window.addEventListener("scroll", () => {
  if (hiddenBelow() < NEAR_PIXELS) isAtEnd = true;
  else if (scrollY < lastScroll) isAtEnd = false;
  lastScroll = scrollY;
});
// Opening a call's output is reading, so it must stay in view.
thread.addEventListener("click", (event) => event.target.closest("summary") && (isAtEnd = false));
new ResizeObserver(() => isAtEnd && scrollToEnd()).observe(talk);

function show({ entries, count, running }) {
  if (Object.keys(entries).length && hiddenBelow() < NEAR_PIXELS) isAtEnd = true;
  for (const [place, html] of Object.entries(entries)) {
    const [old, fresh] = [thread.children[place], parseHtml(html).body.firstChild];
    if (old) morph(old, fresh);
    else thread.append(fresh);
  }
  while (thread.children.length > count) thread.lastElementChild.remove();
  chat.toggleAttribute("data-running", running);
}

/** Return what has changed. While the server can't be reached, say so and keep trying. */
async function nextChanges() {
  for (;;) {
    try {
      const changes = await fetchOrThrow(`chat/${chat.dataset.id}/changes/${revision}`);
      clearFailure(UNREACHABLE);
      return changes;
    } catch (error) {
      if (error.message !== UNREACHABLE) throw error;
      toast(UNREACHABLE, true);
      await pause(RETRY_MILLISECONDS);
    }
  }
}

/** Show each change, until no answer is running. */
async function follow() {
  mayBeBehind = true;
  if (isFollowing || !chat.dataset.id) return;
  isFollowing = true;
  try {
    while (mayBeBehind) {
      mayBeBehind = false;
      const changes = await nextChanges();
      const hasEnded = chat.hasAttribute("data-running") && !changes.running;
      revision = changes.revision;
      show(changes);
      if (changes.running) mayBeBehind = true;
      if (changes.has_calls || hasEnded) refresh();
      await pause(PAUSE_MILLISECONDS);
    }
  } catch (error) {
    chat.toggleAttribute("data-running", false);
    toast(error.message, true);
  }
  isFollowing = false;
}

async function send() {
  const failures = (await uploads) ?? [];
  if (failures.length) throw new Error([...failures, byId("attachments").dataset.notSent].join("\n"));
  const text = request.value;
  await address();
  history.replaceState(null, "", location.pathname); // the newest file is shown again
  await act("ask", { text });
  clearSent(composer, { request: text });
  saveDrafts();
  chat.toggleAttribute("data-running", true);
  scrollToEnd();
}

/** Upload each file, even if another fails, and return a line for each failure. */
async function attach(files, picker) {
  const failures = [];
  for (const file of files) {
    try {
      if (file.size > Number(picker.dataset.maxBytes)) throw new Error(picker.dataset.tooLarge);
      await fetchOrThrow(`${await address()}/attach?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
      tellOtherTabs();
      await refresh();
    } catch (error) {
      failures.push(`${file.name}: ${error.message}`);
    }
  }
  return failures;
}

chat.addEventListener("click", (event) => {
  const choice = event.target.closest("[data-ticket]");
  const isRepeatedClick = event.detail > 1; // the next call's button may now be under the pointer
  if (choice && !isRepeatedClick) {
    attempt(choice, () => act("decide", { ticket: choice.dataset.ticket, allow: choice.value === "allow" }));
  }
  if (event.target.matches(".retry")) attempt(event.target, () => act("retry"));
  if (event.target.matches("[data-ticket], .retry, #stop")) request?.focus({ preventScroll: true });
  const link = event.target.closest("[data-shows]");
  if (link) {
    event.preventDefault();
    history.replaceState(history.state, "", link.href);
    refresh();
  }
});

if (composer) {
  const [picker, chooser, stop] = ["attachments", "attach", "stop"].map(byId);
  composer.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!chat.hasAttribute("data-running")) attempt(composer, send);
  });
  request.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });
  stop.addEventListener("click", () => attempt(stop, () => act("stop")));
  chooser.addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    const files = [...picker.files];
    picker.value = "";
    const earlier = uploads;
    const all = (async () => [...((await earlier) ?? []), ...(await attach(files, picker))])();
    uploads = all;
    chooser.ariaBusy = "true";
    clearFailure();
    all.then((failures) => {
      if (failures.length) toast(failures.join("\n"), true);
      if (uploads === all) [uploads, chooser.ariaBusy] = [null, null];
    });
  });
}

// Another conversation may start waiting for approval.
setInterval(() => document.querySelector("#history a:not([aria-current]) .busy") && refresh(), OTHERS_MILLISECONDS);
document.addEventListener("refresh", follow);
scrollToEnd();
follow();
