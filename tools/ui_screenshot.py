"""Takes docs/ui.png of the example skills, in the system's Chromium."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

REPOSITORY = Path(__file__).resolve().parent.parent
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def take_picture(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1100, "height": 620})
        page.goto(address)
        page.screenshot(path=REPOSITORY / "docs/ui.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "sks", "ui", "--no-open", "--path", "examples/skills"]
        with subprocess.Popen(
            command,
            cwd=REPOSITORY,
            env=os.environ | {"HOME": home},
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                take_picture(process.stdout.readline().strip())
            finally:
                process.terminate()


if __name__ == "__main__":
    main()
