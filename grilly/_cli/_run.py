"""`grilly run`: an unchanged program, and then a report of what left the device."""

import atexit
import os
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType, TracebackType

from grilly._cli import _redirect
from grilly._cli._crossings import Crossings
from grilly._runtime import _fallbacks
from grilly._runtime._statistics import stats
from grilly.array._common import _sharing
from grilly.array._interop import _fallback

_OUR_FRAMES = (__name__, _redirect.__name__, "runpy", "importlib", "importlib._bootstrap")


def _report(crossings: Crossings) -> None:
    counts = stats()
    lines = [
        f"grilly: {counts['dispatches']:,} kernel launches, {counts['host_ops']:,} operations on"
        f" the host, {counts['fallbacks']:,} of them fallbacks"
    ]
    lines += [
        f"  fell back: {name}, calls: {calls:,}" for name, calls in _fallbacks.calls.most_common()
    ]
    if counts["host_eigenproblems"]:
        lines.append(f"  always on the host: linalg.eig, calls: {counts['host_eigenproblems']:,}")
    for way in ("upload", "download"):
        lines.append(f"  {way}s: {counts[f'{way}s']:,}, of {counts[f'{way}ed_bytes']:,} bytes")
        lines += [f"    {line}" for line in crossings.lines(way == "upload")]
    print("\n".join(lines), file=sys.stderr)


def _programs_part(traceback: TracebackType | None) -> TracebackType | None:
    """The traceback that Python would have shown, without the frames that run the program."""
    entries = []
    while traceback is not None:
        if traceback.tb_frame.f_globals.get("__name__") not in _OUR_FRAMES:
            entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def _run_script(path: Path) -> None:
    if path.is_dir():
        runpy.run_path(str(path), run_name="__main__")
        return
    # Unlike runpy's, this module stays `__main__` for threads and exit handlers.
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = os.path.abspath(path)
    exec(compile(path.read_bytes(), main.__file__, "exec"), vars(main))


def run(
    program: str,
    arguments: Sequence[str],
    as_module: bool,
    libraries: Sequence[str] = ("numpy", "scipy"),
    own: Sequence[str] = (),
) -> int:
    """Runs a script or module as `python` would, and returns the exit status."""
    path = Path(program)
    if not as_module and not path.exists():
        print(f"grilly: can't open file {program!r}: no such file", file=sys.stderr)
        return 2
    folder = Path.cwd() if as_module else path if path.is_dir() else path.resolve().parent
    sys.argv = [program, *arguments]
    if not sys.flags.safe_path:
        sys.path[0] = str(folder)
    packages = [*own, program.partition(".")[0]] if as_module else own
    redirection = _redirect.Redirection(folder, packages, libraries)
    redirection.install()
    crossings = Crossings(redirection.is_own)
    crossings.watch()
    _sharing.for_script.never_transfers = True
    _fallback.stands_for_numpy = True
    atexit.register(_report, crossings)
    try:
        if as_module:
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            _run_script(path)
    except (Exception, KeyboardInterrupt) as error:
        traceback = _programs_part(error.__traceback__)
        sys.excepthook(type(error), error.with_traceback(traceback), traceback)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0
