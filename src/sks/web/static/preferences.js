// The language and theme buttons. Cookies store them, so that the server renders the right page.

const YEAR_IN_SECONDS = 365 * 24 * 3600;

function remember(name, value) {
  document.cookie = `${name}=${value}; path=/; max-age=${YEAR_IN_SECONDS}; samesite=strict`;
}

document.getElementById("language").addEventListener("click", (event) => {
  remember("sks-language", event.currentTarget.value);
  location.reload();
});

document.getElementById("theme").addEventListener("click", () => {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const current = document.body.dataset.theme ?? systemTheme;
  document.body.dataset.theme = current === "dark" ? "light" : "dark";
  remember("sks-theme", document.body.dataset.theme);
});
