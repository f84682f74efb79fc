"""The programs that the pages of the manual print."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *sorted(it.relative_to(ROOT).as_posix() for it in ROOT.glob("docs/**/*.md"))]


def programs_in(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
