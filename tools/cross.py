"""What the checks for other systems share: that system's Python, and running a step."""

import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

from tools import conda

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def run(*command: str | Path, **options: Any) -> None:
    """Ends the program if the command fails, which has then said why."""
    if status := subprocess.run(command, **options).returncode:
        sys.exit(f"{Path(command[0]).name} ended with status {status}")


def install_python(prefix: Path, platform: str, wheel_tag: str, requirements: list[str]) -> Path:
    """Installs conda-forge's Python for `platform`, with PyPI's wheels. Returns their folder."""
    library = "Lib" if platform.startswith("win") else f"lib/python{PYTHON_VERSION}"
    packages = prefix / library / "site-packages"
    stamp, wanted = prefix / "installed.txt", "\n".join([PYTHON_VERSION, *requirements])
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        print(f"installing Python {PYTHON_VERSION} for {platform}", file=sys.stderr)
        conda.create(prefix, f"python={PYTHON_VERSION}", platform=platform)
        pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--upgrade")
        choice = ("--only-binary=:all:", f"--platform={wheel_tag}", "--no-warn-conflicts")
        run(*pip, *choice, "--target", packages, *requirements)
        # A package's files keep their dates, so a build would not see that Python has changed.
        next(prefix.glob("include/**/Python.h")).touch()
        stamp.write_text(wanted, encoding="utf-8")
    return packages
