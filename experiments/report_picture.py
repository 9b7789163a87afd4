"""The README's picture: the first screen of a report that `compare` wrote for the built-in garments."""

from pathlib import Path

from browser import browser_page
from common import FIGURES, flags

if __name__ == "__main__":
    settings = flags(__doc__, report="out/report.html", height=690)
    with browser_page(1200, settings.height) as page:
        page.goto(Path(settings.report).resolve().as_uri())
        page.wait_for_selector("body[data-ready]")
        page.screenshot(path=FIGURES / "report.png")
