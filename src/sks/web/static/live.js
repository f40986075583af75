// Keeps the page current. Each element that has `data-live` and an id is fetched again after an action
// in any tab, and when the window regains the focus. The document then gets the event "refresh".

import { morph } from "./morph.js";
import { toast } from "./toast.js";

const otherTabs = new BroadcastChannel(document.baseURI);
let latest = 0;

/** Return HTML from the server as a document, with times in the local time zone. */
export function parseHtml(html) {
  return withLocalTimes(new DOMParser().parseFromString(html, "text/html"));
}

function withLocalTimes(page) {
  const format = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "medium", timeStyle: "short" });
  for (const time of page.querySelectorAll("time")) {
    const moment = Date.parse(time.dateTime);
    time.textContent = moment ? format.format(moment) : time.dateTime;
  }
  return page;
}

export async function refresh() {
  document.dispatchEvent(new Event("refresh"));
  if (!document.querySelector("[data-live]")) return;
  const [number, address] = [++latest, location.href];
  let response, page;
  try {
    response = await fetch(address);
    page = parseHtml(await response.text());
  } catch {
    return; // the next action says that sks is not responding
  }
  if (number !== latest || address !== location.href) return;
  if (!response.ok) return toast((page.querySelector("main p") ?? page.body).textContent, true);
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) morph(part, fresh, refresh);
  }
}

export function tellOtherTabs() {
  otherTabs.postMessage("changed");
}

withLocalTimes(document);
otherTabs.addEventListener("message", () => document.hidden || refresh());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
window.addEventListener("focus", refresh);
