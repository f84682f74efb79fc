"""Installs packages of conda-forge into a folder, with whichever client the machine has."""

import shutil
import subprocess
import sys
from pathlib import Path


def create(prefix: Path, *packages: str, platform: str | None = None) -> None:
    """Replaces `prefix`. With `platform`, such as win-64, the packages are for another system."""
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if client is None:
        sys.exit(f"conda-forge's {packages[0]} needs micromamba, mamba or conda")
    shutil.rmtree(prefix, ignore_errors=True)
    command = [client, "create", "--yes", "--quiet", "--prefix", str(prefix)]
    command += ["--override-channels", "--channel", "conda-forge"]
    command += ["--platform", platform] if platform else []
    if subprocess.run([*command, *packages], stdout=sys.stderr).returncode:
        shutil.rmtree(prefix, ignore_errors=True)
        sys.exit(f"{client} could not install {', '.join(packages)}")
