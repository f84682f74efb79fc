"""Installs a current glslang from conda-forge into .glslang, with the licences that wheels carry.

usage: python -m tools.glslang
"""

import json
import shutil
import sys
from pathlib import Path

from tools import conda

PREFIX = Path(__file__).resolve().parent.parent / ".glslang"
REQUIREMENT = "glslang>=16"
# Those whose libraries a wheel bundles. libcxx is only there on macOS.
BUNDLED = ("glslang", "spirv-tools", "libcxx")


def keep_licences(prefix: Path) -> None:
    """A conda package leaves its licences in the client's cache, which may be cleaned any day."""
    for file in prefix.glob("conda-meta/*.json"):
        record = json.loads(file.read_text(encoding="utf-8"))
        if record["name"] in BUNDLED:
            licences = Path(record["extracted_package_dir"], "info", "licenses")
            if not licences.is_dir():
                sys.exit(f"the package {record['name']} has no licence in {licences}")
            shutil.copytree(licences, prefix / "share/licenses" / record["name"])


def main() -> None:
    stamp = PREFIX / "requirement"
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != REQUIREMENT:
        print(f"installing conda-forge's {REQUIREMENT} into {PREFIX.name}", file=sys.stderr)
        conda.create(PREFIX, REQUIREMENT)
        keep_licences(PREFIX)
        stamp.write_text(REQUIREMENT, encoding="utf-8")


if __name__ == "__main__":
    main()
