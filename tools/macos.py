"""Checks that Clang accepts the native layer for an Apple silicon Mac. It links and runs nothing.

usage: ./dev macos

The compiler, with macOS's C headers and LLVM's C++ library, is that of Zig's package.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pybind11

from tools.cross import PYTHON_VERSION, ROOT, SETTINGS, install_python, run

FOLDER = ROOT / "build" / "macos"
PYTHON = FOLDER / "python"
OLDEST = SETTINGS["tool"]["cibuildwheel"]["macos"]["environment"]["MACOSX_DEPLOYMENT_TARGET"]
# With this, what the oldest macOS's own C++ library lacks is an error, as it is in Xcode.
AVAILABILITY = "_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS"
# Without -E, Zig expects an object file, and builds a C++ library to link it with.
CLANG = [sys.executable, "-m", "ziglang", "c++", "-E", "-Xclang", "-fsyntax-only", "-xc++"]
CLANG += ["-Werror", f"-U{AVAILABILITY}", f"-D{AVAILABILITY}=1"]


def units() -> list[list[str]]:
    """Each file that the build compiles, after its options for the preprocessor and warnings."""
    objects = FOLDER / "objects"
    settings = [
        f"-DPython_EXECUTABLE={sys.executable}",
        f"-Dpybind11_DIR={pybind11.get_cmake_dir()}",
    ]
    run("cmake", "-S", ROOT, "-B", objects, "-G", "Ninja", "--log-level=warning", *settings)
    run("cmake", "--build", objects, "--target", "glad_vulkan", "--", "--quiet")
    found = []
    for entry in json.loads((objects / "compile_commands.json").read_text(encoding="utf-8")):
        words = shlex.split(entry["command"])
        folders = [f"-isystem{words[at + 1]}" for at, it in enumerate(words) if it == "-isystem"]
        options = [word for word in words if word.startswith(("-D", "-I", "-W", "-std"))]
        found.append([*options, *folders, entry["file"]])
    return found


def main() -> int:
    packages = install_python(PYTHON, "osx-arm64", "macosx_14_0_arm64", ["numpy"])
    # These come first, and so hide this machine's Python and NumPy.
    headers = [PYTHON / "include" / f"python{PYTHON_VERSION}", packages / "numpy/_core/include"]
    command = [*CLANG, "-target", f"aarch64-macos.{OLDEST}"]
    command += [f"-isystem{folder}" for folder in headers]
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count() or 1))
    with ThreadPoolExecutor(jobs) as pool:
        statuses = list(pool.map(lambda unit: subprocess.run(command + unit).returncode, units()))
    print(f"{statuses.count(0)} passed, {len(statuses) - statuses.count(0)} failed")
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
