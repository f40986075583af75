// Sends forms to their actions, and shows progress, success and failure.
//
// <form data-action="/address"> is sent as JSON. With `data-confirm`, that question is asked first,
// and `data-done` is shown on success. The action's answer may have:
//   message  to show instead of `data-done`
//   go       an address to open
//   html     to put into the element that `data-target` names by id
// Without the last two, each element that has `data-live` and an id is fetched again. That also
// happens when the window regains the focus. <button data-opens="ID"> opens that dialog.

const TOAST_MILLISECONDS = 4000;
const toasts = document.getElementById("toasts");

export function toast(message, isFailure = false) {
  const item = document.createElement(isFailure ? "button" : "p");
  item.className = isFailure ? "toast failure" : "toast";
  item.textContent = message;
  toasts.replaceChildren(item);
  item.addEventListener("click", () => item.remove());
  if (!isFailure) setTimeout(() => item.remove(), TOAST_MILLISECONDS);
}

export function confirmed(question) {
  const dialog = document.getElementById("confirmation");
  document.getElementById("question").textContent = question;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/** Return an action's answer, or throw an error whose message is for the user. */
export async function post(address, fields = {}) {
  let answer;
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(address, { method: "POST", headers, body: JSON.stringify(fields) });
    answer = await response.json();
  } catch {
    throw new Error(toasts.dataset.unreachable);
  }
  if (!answer.ok) throw new Error(answer.message);
  return answer;
}

/** Fetch the page again, and replace those of its live parts that have changed. */
export async function refresh(isPolite = false) {
  if (!document.querySelector("[data-live]")) return;
  const address = location.href;
  const response = await fetch(address);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (address !== location.href) return;
  const focusedId = document.activeElement?.id;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && !fresh.isEqualNode(part) && !(isPolite && isInUse(part))) part.replaceWith(fresh);
  }
  if (focusedId) document.getElementById(focusedId)?.focus();
}

function isInUse(part) {
  const fields = [...part.querySelectorAll("input, textarea")];
  const isTypedIn = fields.some((field) => field.type !== "checkbox" && field.value !== field.defaultValue);
  return isTypedIn || part.querySelector("dialog[open], [aria-busy=true]") !== null;
}

/** A field whose name ends in `[]` is a list. A lone checkbox is true or false. */
function fieldsOf(form, submitter) {
  const fields = {};
  for (const [name, value] of new FormData(form, submitter)) {
    if (name.endsWith("[]")) (fields[name.slice(0, -2)] ??= []).push(value);
    else fields[name] = value;
  }
  for (const box of form.querySelectorAll("input[type=checkbox][name]")) {
    if (!box.name.endsWith("[]")) fields[box.name] = box.checked;
  }
  return fields;
}

async function send(form, submitter) {
  const settings = { ...form.dataset, ...submitter?.dataset };
  if (form.ariaBusy === "true") return;
  if (settings.confirm && !(await confirmed(settings.confirm))) return;
  form.ariaBusy = "true";
  form.querySelector(".form-failure")?.remove();
  try {
    await show(await post(settings.action, fieldsOf(form, submitter)), form, settings);
  } catch (error) {
    showFailure(error.message, form);
  } finally {
    form.ariaBusy = null;
  }
}

async function show(answer, form, settings) {
  const message = answer.message ?? settings.done;
  if (answer.go) {
    if (message) sessionStorage.setItem("toast", message);
    location.assign(answer.go);
    return;
  }
  if (answer.html === undefined) {
    form.closest("dialog")?.close();
    form.reset();
    await refresh();
  } else {
    document.getElementById(settings.target).innerHTML = answer.html;
  }
  if (message) toast(message);
}

function showFailure(message, form) {
  if (!form.closest("dialog")) {
    toast(message, true);
    return;
  }
  const line = document.createElement("p");
  line.className = "form-failure notice bad lines";
  line.role = "alert";
  line.textContent = message;
  form.append(line);
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.action) return;
  event.preventDefault();
  send(event.target, event.submitter);
});

document.addEventListener("click", (event) => {
  const opener = event.target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  event.target.closest("[data-closes]")?.closest("dialog").close();
});

window.addEventListener("focus", () => refresh(true).catch(() => {}));

if (sessionStorage.getItem("toast")) {
  toast(sessionStorage.getItem("toast"));
  sessionStorage.removeItem("toast");
}
