"""Gathers the licences of the code that a build bundles or compiles in, from its own packages.

usage: licences.py OUTPUT_FOLDER GLSLANG_PREFIX
"""

import importlib.metadata
import re
import sys
from pathlib import Path

_COMMENTS = re.compile(r"(?:\s*(?://[^\n]*|/\*.*?\*/))+", re.DOTALL)
_LICENCE_FILE = re.compile(r"(licen[cs]e|copyright|copying)(?!-checker)", re.IGNORECASE)
_INDEX = """\
Grilly's own code is under the licence in ../LICENSE. This build also contains:

glslang       the GLSL compiler: glslang.txt. Where the package has LLVM's libc++ for it,
              as _libs/libc++.1.dylib, that licence is in the same file.
SPIRV-Tools   within glslang's libraries, by The Khronos Group and others: Apache-2.0.txt.
              The SPIR-V headers that it uses have the Khronos notice in glslang.txt.
pybind11      compiled into the extension module: pybind11.txt
glad          its generated Vulkan header and loader stub, which derive from The Khronos
              Group's Vulkan registry: glad.txt and Apache-2.0.txt
"""


def packaged(distribution: str, name: str) -> str:
    """A licence file of an installed Python package."""
    for file in importlib.metadata.files(distribution) or ():
        if file.name == name and file.parts[0].endswith(".dist-info"):
            return file.read_text(encoding="utf-8")
    sys.exit(f"the package {distribution} has no {name} to put in the wheel")


def notices(headers: list[Path]) -> list[str]:
    """The distinct comments with a copyright that these files open with."""
    texts = [header.read_text(encoding="utf-8", errors="replace") for header in headers]
    openings = [match[0].strip() for text in texts if (match := _COMMENTS.match(text))]
    return list(dict.fromkeys(opening for opening in openings if "copyright" in opening.lower()))


def glslang(prefix: Path) -> str:
    """Some packages of glslang, cmeel's among them, have no licence file but their headers."""
    folders = [
        f"{shared}/{package}"
        for shared in ("share", "share/doc", "share/licenses")
        for package in ("glslang*", "spirv-tools*", "libcxx")
    ]
    if (prefix / "CMakeLists.txt").exists():  # it is the source
        folders.append(".")
    files = [
        file
        for folder in folders
        for file in sorted(prefix.glob(f"{folder}/*"))
        if _LICENCE_FILE.match(file.name) and file.is_file()
    ]
    parts = [file.read_text(encoding="utf-8", errors="replace") for file in files]
    for package in ("glslang", "spirv-tools"):
        parts += notices(sorted(prefix.glob(f"[iI]nclude/{package}/**/*.h*")))
    if not parts:
        sys.exit(f"neither a licence nor headers of glslang were found under {prefix}")
    return f"\n\n{'=' * 80}\n\n".join(parts) + "\n"


def main(output: Path, glslang_prefix: Path) -> None:
    texts = {
        "README": _INDEX,
        "glslang": glslang(glslang_prefix),
        "pybind11": packaged("pybind11", "LICENSE"),
        "glad": packaged("glad2", "LICENSE"),
        # The others only refer to this licence, which asks for its whole text.
        "Apache-2.0": packaged("packaging", "LICENSE.APACHE"),
    }
    output.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (output / f"{name}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
