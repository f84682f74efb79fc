"""The `grilly` command."""

import argparse
import sys
import warnings
from collections.abc import Sequence

from grilly import __version__
from grilly._cli import _run
from grilly._runtime import _device

_REPORT_SECONDS = 300


def _describe(device: _device.Device) -> str:
    lines = [f"{device}  {device.name} ({device.kind})", f"  driver: {device.driver}"]
    for title, values in (("capabilities", device.capabilities), ("limits", device.limits)):
        if values:
            lines.append(f"  {title}:")
        for name, value in values.items():
            shown = ("yes" if value else "no") if isinstance(value, bool) else f"{value:,}"
            lines.append(f"    {name:<28}{shown}")
    return "\n".join(lines)


def _cache_folder() -> str:
    from grilly._compiler import cache

    return cache.folder() or "no folder, since none is private to this user; set GRILLY_CACHE_DIR"


def _info() -> int:
    sections = [f"Grilly {__version__}\nKernel cache: {_cache_folder()}"]
    sections += map(_describe, _device.devices())
    sections += [f"Not usable: {obstacle}" for obstacle in _device.survey().obstacles]
    # The devices are listed even if none of them can be the default.
    try:
        with warnings.catch_warnings(action="ignore"):
            sections.append(f"Default device: {_device.default_device()}")
    finally:
        print("\n\n".join(sections))
    return 0


def _examine(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    from grilly._cli import _doctor
    from grilly._cli._doctor import report

    if options.report is False:
        if options.seconds is not None:
            parser.error("--seconds is for --report")
        return _doctor.run()
    seconds = _REPORT_SECONDS if options.seconds is None else options.seconds
    if not 1 <= seconds <= 24 * 3600:
        parser.error(f"--seconds takes from 1 to 86400, not {seconds:g}")
    return report.run(options.report, seconds)


def _tune_default_device() -> int:
    from grilly._cli import (
        _tune,  # it loads the kernels, which the other commands need not wait for
    )

    device = _device.default_device()
    print(f"Measuring {device}, {device.name}. Keep other work off it meanwhile.", flush=True)
    print(_tune.tune(device))
    print(f"Stored in {_cache_folder()}")
    return 0


def _run_program(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    words = [*(options.module or ()), *options.program]
    if not words:
        parser.error("name a script, or a module with -m")
    libraries = ["torch"] * options.torch
    if not options.keep_numpy:
        libraries += ["numpy"] if options.keep_scipy else ["numpy", "scipy"]
    return _run.run(words[0], words[1:], options.module is not None, libraries, options.own)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="grilly", description="NumPy programs on any GPU.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    commands.add_parser("info", help="list the devices and what they can do")
    doctor = commands.add_parser(
        "doctor",
        help="say why a GPU cannot be used and what to install; test each usable one",
        description="The exit status is 0 if programs will run on a Vulkan device, 1 if they will"
        " not, and 3 if a device fails the self-test.",
    )
    doctor.add_argument(
        "--report",
        nargs="?",
        default=False,
        metavar="FILE",
        help="check every family of kernels, measure speeds, and write it all to a new file, by"
        " default grilly-report.txt. Nothing is sent anywhere",
    )
    doctor.add_argument(
        "--seconds", type=float, help=f"the report's time limit (default: {_REPORT_SECONDS})"
    )
    commands.add_parser("tune", help="measure the default device, to plan its matrix products")
    run = commands.add_parser(
        "run",
        help="run a NumPy program unchanged, with its own imports of numpy and scipy redirected",
        usage="%(prog)s [OPTION ...] (SCRIPT | -m MODULE) [ARGUMENT ...]",
        description="Afterwards it prints which operations fell back, and which calls moved data.",
    )
    run.add_argument("--keep-numpy", action="store_true", help="leave it the real numpy and scipy")
    run.add_argument("--keep-scipy", action="store_true", help="leave it the real scipy")
    run.add_argument("--torch", action="store_true", help="also give it grilly_nn for torch")
    run.add_argument(
        "--own", action="append", default=[], metavar="PACKAGE", help="redirect it too"
    )
    run.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="as python -m")
    run.add_argument("program", nargs=argparse.REMAINDER, help="the script and its arguments")
    options = parser.parse_args(arguments)
    if options.command == "run":
        return _run_program(run, options)
    try:
        if options.command == "doctor":
            return _examine(doctor, options)
        return {"info": _info, "tune": _tune_default_device}[options.command]()
    except (RuntimeError, ValueError) as error:
        print(f"grilly: {error}", file=sys.stderr)
        return 1
