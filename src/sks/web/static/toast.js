// Shows one short message at a time. A failure stays until it is clicked or replaced.

const MILLISECONDS = 4000;
const toasts = document.getElementById("toasts");

export const UNREACHABLE = toasts.dataset.unreachable;

export function toast(message, isFailure = false) {
  const item = document.createElement(isFailure ? "button" : "p");
  item.className = isFailure ? "toast failure" : "toast";
  item.textContent = message;
  toasts.replaceChildren(item);
  item.addEventListener("click", () => item.remove());
  if (!isFailure) setTimeout(() => item.remove(), MILLISECONDS);
}

export function clearFailure(message) {
  const item = toasts.querySelector(".failure");
  if (item && (!message || item.textContent === message)) item.remove();
}

export function toastOnNextPage(message) {
  sessionStorage.setItem("toast", message);
}

if (sessionStorage.getItem("toast")) {
  toast(sessionStorage.getItem("toast"));
  sessionStorage.removeItem("toast");
}
