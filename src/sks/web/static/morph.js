// Updates part of the page in place. What the user has typed, opened or focused is preserved,
// and so is the row under the pointer. A row is an <li> with an id.

const SET_IN_THE_BROWSER = ["open", "aria-busy", "tabindex"];

/** Update `old` to match `fresh`. `again` is called when a row in use can finally be removed. */
export function morph(old, fresh, again = () => {}) {
  const focused = document.activeElement;
  const pointedAt = old.querySelector("li[id]:hover");
  const topBefore = pointedAt?.getBoundingClientRect().top;
  update(old, fresh, again);
  if (!focused.isConnected || focused.closest("[inert]")) focusWithin(old);
  if (pointedAt?.isConnected) scrollBack(pointedAt.getBoundingClientRect().top - topBefore);
}

function update(old, fresh, again) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.matches("dialog[open]") && !old.isEqualNode(fresh)) {
    updateAttributes(old, fresh);
    updateChildren(old, fresh, again);
  }
}

function updateAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !SET_IN_THE_BROWSER.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

/** Return the key by which old and new nodes are paired, in order. */
function matchKey(node) {
  const names = ["id", "data-action", "name"].map((name) => node.getAttribute?.(name));
  return [node.nodeName, ...names, node.nodeName === "OPTION" && node.value].join(" ");
}

function updateChildren(old, fresh, again) {
  const unpaired = Map.groupBy(old.childNodes, matchKey);
  const wanted = [...fresh.childNodes].map((node) => {
    const twin = unpaired.get(matchKey(node))?.shift();
    if (twin) update(twin, node, again);
    return twin ?? node;
  });
  for (const node of [...unpaired.values()].flat()) drop(node, again);
  if (isPointedAtList(old)) {
    old.append(...wanted.filter((node) => node.parentNode !== old));
    old.addEventListener("pointerleave", again, { once: true });
  } else {
    arrange(old, wanted);
  }
}

const isPointedAtList = (node) => node.matches?.(":hover:has(> li[id])");

/** Remove a node or, while it is in use, mark its rows as gone. */
function drop(node, again) {
  const rows = node.matches?.("li[id]") ? [node] : [...(node.querySelectorAll?.("li[id]") ?? [])];
  const isInUse = (row) => isPointedAtList(row.parentNode) || row.matches("[data-filtered]:focus-within, :has(dialog[open])");
  if (!rows.some(isInUse)) return node.parentNode.removeChild(node); // a field may be named "remove"
  for (const row of rows) {
    row.toggleAttribute("data-gone", true);
    // A row that is only filtered out stays usable.
    row.inert = !row.matches("[data-filtered], :has(dialog[open])");
    row.parentNode.addEventListener("pointerleave", again, { once: true });
    row.addEventListener("focusout", again, { once: true });
  }
}

/** Put the nodes in order. The others move around one that is in use, as a move would reset it. */
function arrange(parent, nodes) {
  const place = new Set(nodes);
  let next = parent.firstChild;
  for (const node of nodes) {
    while (next && !place.has(next)) next = next.nextSibling;
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function focusWithin(part) {
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
}

function scrollBack(pixels) {
  if (pixels > 0) document.body.style.minHeight = `${scrollY + innerHeight + pixels}px`;
  scrollBy(0, pixels);
}
