"""Copy results/ into the docs, between each <!-- NAME --> and <!-- end -->. With --check, fail if they differ."""

import re
import sys

from common import ROOT
from doc_tables import TABLES


def markdown(match: re.Match[str]) -> str:
    heading, *rows = TABLES[match[1]]()
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (heading, ["---"] * len(heading), *rows)]
    return "\n".join([f"<!-- {match[1]} -->", *lines, "<!-- end -->"])


if __name__ == "__main__":
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))):
        text = page.read_text(encoding="utf-8")
        filled = re.sub(r"<!-- (\w+) -->.*?<!-- end -->", markdown, text, flags=re.DOTALL)
        if filled != text:
            if "--check" in sys.argv:
                sys.exit(f"{page.name} differs from the results. Run experiments/tables.py.")
            page.write_text(filled, encoding="utf-8")
