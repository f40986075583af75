// Follows the answer that runs in the server, and sends requests, approvals and attachments.

import { post, refresh, toast } from "./actions.js";

const PAUSE_MILLISECONDS = 60;
const NEAR_PIXELS = 120;
const byId = (id) => document.getElementById(id);
const [chat, thread, composer, request] = ["chat", "thread", "composer", "request"].map(byId);
const talk = thread.parentElement;
let revision = Number(chat.dataset.revision);

/** Return the address of this conversation, which is made when it is first needed. */
async function address() {
  if (!chat.dataset.id) {
    chat.dataset.id = (await post("/chat/new")).id;
    history.replaceState(null, "", `/chat/${chat.dataset.id}`);
  }
  return `/chat/${chat.dataset.id}`;
}

async function fetched(url, options) {
  try {
    return await (await fetch(url, options)).json();
  } catch {
    throw new Error(byId("toasts").dataset.unreachable);
  }
}

/** Do some work while an element shows progress, and tell the user if it fails. */
async function attempt(element, work) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    toast(error.message, true);
  } finally {
    element.ariaBusy = null;
  }
}

const hiddenBelow = () => talk.getBoundingClientRect().bottom - innerHeight;
const scrollToEnd = () => scrollBy(0, Math.max(0, hiddenBelow() + 16));

function show(entries) {
  const wasAtEnd = hiddenBelow() < NEAR_PIXELS;
  for (const [place, html] of Object.entries(entries)) {
    const old = thread.children[place];
    if (old) old.outerHTML = html;
    else thread.insertAdjacentHTML("beforeend", html);
  }
  if (wasAtEnd) scrollToEnd();
}

async function follow() {
  chat.toggleAttribute("data-running", true);
  try {
    let changes;
    do {
      changes = await fetched(`${await address()}/changes/${revision}`);
      revision = changes.revision;
      show(changes.entries);
      const mayHaveNewFiles = Object.values(changes.entries).some((html) => html.startsWith('<div class="entry call"'));
      if (mayHaveNewFiles) await refresh();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
    } while (changes.running);
    refresh().catch(() => {});
  } catch (error) {
    toast(error.message, true);
  }
  chat.toggleAttribute("data-running", false);
}

async function send() {
  const { place } = await post(`${await address()}/ask`, { text: request.value });
  request.value = "";
  const hasMissedEntries = place !== thread.children.length;
  if (hasMissedEntries) return location.reload();
  revision = 0;
  scrollToEnd();
  follow();
}

async function attach(picker) {
  const files = [...picker.files];
  picker.value = "";
  const names = [];
  const tooLarge = files.find((file) => file.size > Number(picker.dataset.maxBytes));
  if (tooLarge) throw new Error(`${picker.dataset.tooLarge} ${tooLarge.name}`);
  for (const file of files) {
    const url = `${await address()}/attach?name=${encodeURIComponent(file.name)}`;
    const answer = await fetched(url, { method: "POST", body: file });
    if (!answer.ok) throw new Error(`${file.name}: ${answer.message}`);
    names.push(answer.name);
    await refresh();
  }
  toast(`${picker.dataset.done} ${names.join(", ")}`);
}

chat.addEventListener("click", (event) => {
  const choice = event.target.closest("[data-ticket]");
  const isRepeatedClick = event.detail > 1; // the next call may have come to lie under the pointer
  if (choice && !isRepeatedClick) {
    const decision = { ticket: choice.dataset.ticket, allow: choice.value === "allow" };
    attempt(choice, async () => post(`${await address()}/decide`, decision));
    request?.focus({ preventScroll: true });
  }
  const link = event.target.closest("[data-shows]");
  if (link) {
    event.preventDefault();
    history.replaceState(null, "", link.href);
    attempt(chat, refresh);
  }
});

if (composer) {
  const [picker, stop] = ["attachments", "stop"].map(byId);
  composer.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!chat.hasAttribute("data-running")) attempt(composer, send);
  });
  request.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });
  stop.addEventListener("click", () => attempt(stop, async () => post(`${await address()}/stop`)));
  byId("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => attempt(composer, () => attach(picker)));
}

scrollToEnd();
if (chat.hasAttribute("data-running")) follow();
