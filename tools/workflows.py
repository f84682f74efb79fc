"""Checks the hosted workflows with actionlint, and the settings that they give cibuildwheel.

usage: ./dev workflows
"""

import sys

from tools import conda
from tools.cross import ROOT, run

PREFIX = ROOT / "build" / "actionlint"


def main() -> None:
    if not (PREFIX / "bin" / "actionlint").exists():
        conda.create(PREFIX, "actionlint")
    run(PREFIX / "bin" / "actionlint", cwd=ROOT)
    for system in ("linux", "macos", "windows"):
        listing = ("--print-build-identifiers", "--platform", system)
        run(sys.executable, "-m", "cibuildwheel", *listing, cwd=ROOT)


if __name__ == "__main__":
    main()
