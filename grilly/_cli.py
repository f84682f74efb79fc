"""The `grilly` command."""

import argparse
import sys
import warnings
from collections.abc import Sequence

from grilly import __version__, _device
from grilly._settings import settings


def _describe(device: _device.Device) -> str:
    lines = [f"{device}  {device.name} ({device.kind})", f"  driver: {device.driver}"]
    for title, values in (("capabilities", device.capabilities), ("limits", device.limits)):
        if values:
            lines.append(f"  {title}:")
        for name, value in values.items():
            shown = ("yes" if value else "no") if isinstance(value, bool) else f"{value:,}"
            lines.append(f"    {name:<28}{shown}")
    return "\n".join(lines)


def _info() -> None:
    sections = [f"Grilly {__version__}\nKernel cache: {settings.cache_folder}"]
    sections += map(_describe, _device.devices())
    sections += [f"Not usable: {obstacle}" for obstacle in _device.survey().obstacles]
    # The devices are listed even if none of them can be the default.
    try:
        with warnings.catch_warnings(action="ignore"):
            sections.append(f"Default device: {_device.default_device()}")
    finally:
        print("\n\n".join(sections))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="grilly", description="NumPy programs on any GPU.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("info", help="list the devices and what they can do").set_defaults(
        run=_info
    )
    try:
        parser.parse_args(arguments).run()
    except (RuntimeError, ValueError) as error:
        print(f"grilly: {error}", file=sys.stderr)
        return 1
    return 0
