// The chat's preview of a file: enlarging it, and saying what its sandbox has blocked.

const MAX_HOSTS = 5;
const chat = document.getElementById("chat");
const blockedByFrame = new WeakMap();
const currentFrame = () => chat.querySelector("#preview iframe");

/** Put the previewed file in the URL, so that a newer file doesn't replace it. */
function keepPreview() {
  history.replaceState(history.state, "", document.getElementById("preview").dataset.address);
}

function shrink() {
  if (chat.hasAttribute("data-enlarged")) document.getElementById("enlarge")?.focus();
  chat.removeAttribute("data-enlarged");
}

/** The notice is styled from attributes of the chat, since a refresh replaces the preview's own. */
function showBlocked() {
  const hosts = blockedByFrame.get(currentFrame());
  chat.toggleAttribute("data-blocked", Boolean(hosts));
  const list = document.getElementById("blocked-hosts");
  const text = [...(hosts ?? [])].slice(0, MAX_HOSTS).join(", ");
  if (list && list.textContent !== text) list.textContent = text;
}

// The frame's page is untrusted, so only a host's name is taken from its message.
window.addEventListener("message", ({ source, data }) => {
  const frame = currentFrame();
  if (!frame || source !== frame.contentWindow) return;
  if (data?.escape) shrink();
  if (typeof data?.blocked !== "string") return;
  const hosts = blockedByFrame.get(frame) ?? new Set();
  if (URL.canParse(data.blocked) && hosts.size < MAX_HOSTS) hosts.add(new URL(data.blocked).hostname.slice(0, 100));
  hosts.delete("");
  blockedByFrame.set(frame, hosts);
  showBlocked();
});
new MutationObserver(showBlocked).observe(document.getElementById("files"), { childList: true, subtree: true });

chat.addEventListener("click", (event) => {
  if (!event.target.closest("#enlarge")) return;
  keepPreview();
  if (chat.toggleAttribute("data-enlarged")) (currentFrame() ?? document.getElementById("preview")).focus();
});
chat.addEventListener("focusin", (event) => event.target.closest("#preview") && keepPreview());
window.addEventListener("blur", () => document.activeElement.closest("#preview") && keepPreview());
document.addEventListener("keydown", (event) => event.key === "Escape" && shrink());
