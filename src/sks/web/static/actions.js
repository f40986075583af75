// Submits forms to their POST routes, and shows progress, success and failure.
//
// <form data-action="URL"> is sent as JSON, with any `data-fields`. With `data-confirm`, that
// question is asked first, and `data-done` is shown on success. The button that sends the form can
// have these settings too. The JSON response may have:
//   message  to show instead of `data-done`
//   force    a question; after a yes, the form is sent again with `force`. After a no, the
//            response counts if it has a message
//   go       a URL to open
//   html     to put into the element that `data-target` names by id
// Without the last two, the form is emptied, unless it has `data-keeps`, and the page is refreshed.
// With `data-changes-only`, fields that still have their first value are not sent, so that a change
// made elsewhere meanwhile is kept.
// <button data-opens="ID"> opens that dialog.

import { parseHtml, refresh, tellOtherTabs } from "./live.js";
import { dropDrafts } from "./memory.js";
import { morph } from "./morph.js";
import { UNREACHABLE, clearFailure, toast, toastOnNextPage } from "./toast.js";

function askToConfirm(question) {
  const dialog = document.getElementById("confirmation");
  document.getElementById("question").textContent = question;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/** Return the server's response, or throw an error whose message is for the user. */
export async function fetchOrThrow(address, options = {}) {
  let answer;
  try {
    answer = await (await fetch(address, { headers: { Accept: "application/json" }, ...options })).json();
  } catch {
    throw new Error(UNREACHABLE);
  }
  if (!answer.ok) throw new Error(answer.message);
  return answer;
}

export function post(address, fields = {}) {
  return fetchOrThrow(address, { method: "POST", body: JSON.stringify(fields) });
}

/** A field whose name ends in `[]` is a list. A lone checkbox is true or false. */
export function readFields(form, submitter) {
  const fields = JSON.parse(submitter?.dataset.fields ?? "{}");
  for (const [name, value] of new FormData(form, submitter)) {
    if (name.endsWith("[]")) (fields[name.slice(0, -2)] ??= []).push(value);
    else fields[name] = value;
  }
  for (const box of form.querySelectorAll("input[type=checkbox][name]")) {
    if (!box.name.endsWith("[]")) fields[box.name] = box.checked;
  }
  if (submitter?.role === "switch") fields.enabled = submitter.ariaChecked !== "true";
  if ("changesOnly" in form.dataset) {
    for (const field of form.querySelectorAll("textarea, input:not([type]), [type=radio]:checked")) {
      const isSame = field.type === "radio" ? field.defaultChecked : field.value === field.defaultValue;
      if (isSame) delete fields[field.name];
    }
  }
  return fields;
}

/** Read a chosen file only now, as Base64. A browser may refuse one that has changed since. */
async function readFile(form) {
  const picker = form.querySelector("[type=file][name]");
  if (!picker) return {};
  const [file] = picker.files;
  if (file.size > Number(picker.dataset.maxBytes)) throw new Error(picker.dataset.tooLarge);
  const reader = new FileReader();
  reader.readAsDataURL(file);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  if (reader.error) {
    picker.value = "";
    throw new Error(picker.dataset.unread);
  }
  return { file_name: file.name, [picker.name]: reader.result.split(",")[1] ?? "" };
}

/** Put HTML into an element. With `data-keeps`, its fields keep their current values. */
export function fill(target, html) {
  const fresh = target.cloneNode();
  fresh.append(...parseHtml(html).body.childNodes);
  if (target.hasAttribute("data-keeps")) morph(target, fresh, refresh);
  else target.replaceChildren(...fresh.childNodes);
}

async function send(form, submitter) {
  const settings = { ...form.dataset, ...submitter?.dataset };
  if (form.ariaBusy === "true") return;
  if (settings.confirm && !(await askToConfirm(settings.confirm))) return;
  form.ariaBusy = "true";
  form.querySelector(".form-failure")?.remove();
  clearFailure();
  try {
    const fields = { ...readFields(form, submitter), ...(await readFile(form)) };
    let answer = await post(settings.action, fields);
    if (answer.force) {
      if (await askToConfirm(answer.force)) answer = await post(settings.action, { ...fields, force: true });
      else if (!answer.message) return;
    }
    if (submitter?.role === "switch") submitter.ariaChecked = fields.enabled;
    tellOtherTabs();
    await show(answer, form, settings, fields);
  } catch (error) {
    showFailure(error.message, form);
  } finally {
    form.ariaBusy = null;
  }
}

/** Clear the submitted values from a form, but keep anything typed since. */
export function clearSent(form, sent) {
  for (const field of form.querySelectorAll("textarea, input:not([type])")) {
    if (field.value.startsWith(sent[field.name])) field.value = field.value.slice(sent[field.name].length);
  }
}

async function show(answer, form, settings, sent) {
  const message = answer.message ?? settings.done;
  if (answer.go) {
    dropDrafts(form);
    if (message) toastOnNextPage(message);
    location.assign(answer.go);
    return;
  }
  if (answer.html === undefined) {
    if (form.closest("dialog")) form.closest("dialog").close();
    else if (!("keeps" in settings)) clearSent(form, sent);
    await refresh();
  } else {
    const target = document.getElementById(settings.target);
    fill(target, answer.html);
    if (!target.hasAttribute("data-keeps")) target.firstElementChild?.scrollIntoView({ block: "nearest" });
  }
  if (message) toast(message);
}

function showFailure(message, form) {
  if (!form.closest("dialog[open]")) {
    toast(message, true);
    return;
  }
  const line = document.createElement("p");
  line.className = "form-failure notice bad lines";
  line.role = "alert";
  line.textContent = message;
  form.lastElementChild.before(line);
  form.lastElementChild.scrollIntoView({ block: "nearest" });
  line.scrollIntoView({ block: "nearest" });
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

// A dialog is cleared when it closes, so that no typed secret stays in the page.
document.addEventListener("close", ({ target: dialog }) => {
  const form = dialog.querySelector("form[data-action]");
  if (!form) return;
  form.reset();
  form.querySelector(".form-failure")?.remove();
  document.getElementById(form.dataset.target)?.replaceChildren();
  refresh();
}, { capture: true });

// The page's <base> would otherwise send this link to the home page.
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  document.getElementById("main").focus();
});
