"""How quickly the list of `sks ui` answers a key, in the system's Chromium."""

import argparse
import shutil
import statistics
import sys
from pathlib import Path

from harness import find_sks, run, running_ui, scratch_project
from playwright.sync_api import Page, sync_playwright

QUERIES = ["extract tables from a pdf", "kuberntes deploymnet", "imprvskll"]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

# The promise gives the milliseconds from the next key to the frame that shows its results.
WATCH_NEXT_KEY = """() => {
    const box = document.querySelector("[name=q]");
    let pressedAt;
    box.addEventListener("keydown", (event) => (pressedAt = event.timeStamp), {once: true});
    window.answered = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error("No results came.")), 30000);
        const observer = new MutationObserver(() => {
            if (document.getElementById("results").dataset.words !== box.value) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressedAt)));
        });
        observer.observe(document.querySelector("main"), {childList: true});
    });
}"""


def type_queries(page: Page) -> tuple[list[float], int]:
    """Return each key's milliseconds, and the most skills that the page held."""
    times = []
    most_rows = 0
    for query in QUERIES:
        page.locator("[name=q]").select_text()
        for key in query:
            page.evaluate(WATCH_NEXT_KEY)
            page.keyboard.press(key)
            times.append(page.evaluate("window.answered"))
            most_rows = max(most_rows, page.locator(".skill-row").count())
    return times, most_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of skills")
    parser.add_argument("--sks", help="the executable, in a virtual environment")
    options = parser.parse_args()
    sks = find_sks(options.sks)
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        sys.exit("This needs Chromium on the PATH.")
    with scratch_project(options.skills, sks):
        run(sks, "sync")
        with running_ui(sks) as address, sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
            page.goto(address)
            library_size = page.locator("#summary").inner_text()
            times, most_rows = type_queries(page)
    worst = statistics.quantiles(times, n=20)[-1]
    print(f"{library_size}, of which the page held at most {most_rows}")
    print(
        f"key to results: median {statistics.median(times):.1f} ms, "
        f"95th percentile {worst:.1f} ms, slowest {max(times):.1f} ms"
    )


if __name__ == "__main__":
    main()
