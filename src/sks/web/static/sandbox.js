// Runs first in each previewed HTML file, whose sandbox would otherwise break it without a word.
(() => {
  const tell = (message) => parent.postMessage(message, "*");

  /** A page without an origin may not use real storage, so give it one that lasts until a reload. */
  function makeStorage() {
    const items = Object.create(null);
    const methods = {
      getItem: (key) => items[key] ?? null,
      setItem: (key, value) => void (items[key] = String(value)),
      removeItem: (key) => void delete items[key],
      clear: () => Object.keys(items).forEach(methods.removeItem),
      key: (index) => Object.keys(items)[index] ?? null,
      get length() {
        return Object.keys(items).length;
      },
    };
    return new Proxy(items, {
      get: (_, key) => (key in methods ? methods[key] : items[key]),
      set: (_, key, value) => Reflect.set(items, key, String(value)),
    });
  }

  for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, { value: makeStorage(), configurable: true });
  }
  const reportIfBlocked = (error) => error?.name === "SecurityError" && tell({ blocked: "" });
  addEventListener("securitypolicyviolation", (event) => tell({ blocked: event.blockedURI }));
  addEventListener("error", (event) => reportIfBlocked(event.error));
  addEventListener("unhandledrejection", (event) => reportIfBlocked(event.reason));
  addEventListener("keydown", (event) => event.key === "Escape" && tell({ escape: true }), { capture: true });
})();
