"""Builds Grilly for Windows with MinGW, and runs tests under Wine, on this machine's Vulkan driver.

usage: ./dev windows [PYTEST ARGUMENTS | python ARGUMENTS]

The build is that of `pip install .` on Windows, so it compiles glslang from source too.
"""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pybind11

from tools.cross import PYTHON_VERSION, ROOT, SETTINGS, install_python, run

FOLDER = ROOT / "build" / "windows"
PYTHON = FOLDER / "python"
# Users' folders have spaces and letters outside the system's code page.
TREE = FOLDER / "ü 木"
COMPILER = "x86_64-w64-mingw32-{}-posix"
DEBIAN_PACKAGES = "g++-mingw-w64-x86-64-posix wine wine64 xvfb"
COPIED = ("grilly", "grilly_nn", "tests", "shaders", "tools", "examples", "conformance")
REPORT_SECONDS = "120"
# It puts TREE on the path. Wine 8 lacks the WMI that `platform` asks since Python 3.12.
SITE = f"import sys; sys.path.append('Z:' + {str(TREE)!a}); sys.modules['_wmi'] = None\n"


def check_programs() -> None:
    if not all(map(shutil.which, (COMPILER.format("g++"), "wine", "Xvfb"))):
        sys.exit(f"this needs MinGW, Wine and Xvfb. On Debian: apt-get install {DEBIAN_PACKAGES}")


def build(packages: Path) -> None:
    """Leaves the checkout's Python files in TREE, with what a wheel adds to them."""
    settings = {
        "CMAKE_SYSTEM_NAME": "Windows",
        "CMAKE_C_COMPILER": COMPILER.format("gcc"),
        "CMAKE_CXX_COMPILER": COMPILER.format("g++"),
        "CMAKE_CXX_COMPILER_LAUNCHER": shutil.which("ccache") or "",
        # A type that CMake has no flags for: this compiles in half the time of a release.
        "CMAKE_BUILD_TYPE": "Check",
        "CMAKE_CXX_FLAGS": "-O1 -DNDEBUG",
        "GRILLY_SYSTEM_GLSLANG": "OFF",
        "SKBUILD_STATE": "wheel",
        "SKBUILD_METADATA_DIR": FOLDER / "metadata",
        "Python_EXECUTABLE": sys.executable,
        "Python_INCLUDE_DIR": PYTHON / "include",
        "Python_LIBRARY": PYTHON / "libs" / f"python{PYTHON_VERSION.replace('.', '')}.lib",
        "Python_NumPy_INCLUDE_DIR": packages / "numpy" / "_core" / "include",
        "pybind11_DIR": pybind11.get_cmake_dir(),
        "PYBIND11_USE_CROSSCOMPILING": "ON",
        "PYTHON_IS_DEBUG": "OFF",
        "PYTHON_MODULE_DEBUG_POSTFIX": "",
        "PYTHON_MODULE_EXTENSION": ".pyd",
    }
    objects = FOLDER / "objects"
    definitions = [f"-D{name}={value}" for name, value in settings.items()]
    run("cmake", "-S", ROOT, "-B", objects, "-G", "Ninja", "--log-level=warning", *definitions)
    run("cmake", "--build", objects, "--", "--quiet")
    for name in COPIED:
        shutil.rmtree(TREE / name, ignore_errors=True)
        shutil.copytree(ROOT / name, TREE / name, ignore=shutil.ignore_patterns("*.so*", "*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", TREE)
    run("cmake", "--install", objects, "--prefix", TREE, stdout=subprocess.DEVNULL)


@contextlib.contextmanager
def wine_environment() -> Iterator[dict[str, str]]:
    """Wine reaches Vulkan through its X11 driver, so a display stays open meanwhile."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout is not None
        own = ("PYTHON", "GRILLY_CACHE_DIR")
        environment = {x: value for x, value in os.environ.items() if not x.startswith(own)} | {
            "DISPLAY": f":{int(server.stdout.readline())}",
            "WINEPREFIX": str(FOLDER / "wine"),
            "WINEDEBUG": "-all",
            # Microsoft's C library, which comes with Python; no Mono, Gecko, menus or debugger.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
            "LC_ALL": "C.UTF-8",
            "PYTHONIOENCODING": "utf-8",
        }
        try:
            yield environment
        finally:
            subprocess.run(["wineserver", "--kill"], env=environment)
            server.terminate()


def run_python(arguments: list[str]) -> int:
    with wine_environment() as environment:
        # Python under Wine takes nothing but a pipe for a stream.
        command = ["wine", str(PYTHON / "python.exe"), "-u", *arguments]
        pipe, same = subprocess.PIPE, subprocess.STDOUT
        with subprocess.Popen(
            command, cwd=TREE, env=environment, stdin=pipe, stdout=pipe, stderr=same
        ) as child:
            assert child.stdin is not None and child.stdout is not None
            child.stdin.close()
            while output := os.read(child.stdout.fileno(), 4096):
                os.write(1, output)
        return child.returncode


def main(arguments: list[str]) -> int:
    check_programs()
    requirements = SETTINGS["project"]["dependencies"] + SETTINGS["dependency-groups"]["core-tests"]
    packages = install_python(PYTHON, "win-64", "win_amd64", requirements)
    (packages / "wine.pth").write_text(SITE, encoding="ascii")
    build(packages)
    if arguments[:1] == ["python"]:
        return run_python(arguments[1:])
    if arguments:
        return run_python(["-m", "pytest", *arguments])
    # The tests cover files, processes and C's types, and the report's first checks the kernels.
    (TREE / "grilly-report.txt").unlink(missing_ok=True)
    report = run_python(["-m", "grilly", "doctor", "--report", "--seconds", REPORT_SECONDS])
    return run_python(["-m", "pytest", "@tools/core_tests.txt"]) or report


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
