"""Mesa's drivers and the SPIR-V tools, unpacked under build/ from the machine's Debian mirror.

They are newer than the machine's own release may be, so they run on their own C library.
"""

import platform
import shutil
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_HERE = Path(__file__).parent
FOLDER = _HERE.parents[1] / "build" / "drivers"
_ROOT = FOLDER / "root"
USR = _ROOT / "usr"
LIBRARIES = USR / "lib" / str(sysconfig.get_config_var("MULTIARCH"))
STUBS = FOLDER / "stubs"

_RELEASE = "trixie"
_PROGRAMS = (
    f"mesa-vulkan-drivers/{_RELEASE}-backports",
    f"mesa-drm-shim/{_RELEASE}-backports",
    "spirv-cross",
    "spirv-tools",
)
_HEADERS = ("libvulkan-dev", "libdrm-dev")
# The machine's settings still apply, such as its proxy and its keys, but not its hooks.
_APT_SETTINGS = """
Dir::Etc::SourceList "{folder}/sources.list";
Dir::Etc::SourceParts "-";
Dir::State "{folder}";
Dir::State::status "{folder}/status";
Dir::Cache "{folder}";
Dir::Cache::pkgcache "pkgcache.bin";
Acquire::Languages "none";
Acquire::GzipIndexes "false";
APT::Install-Recommends "false";
Debug::NoLocking "true";
#clear APT::Update;
"""


class Unavailable(Exception):
    pass


def _run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def _mirror() -> str:
    system = platform.freedesktop_os_release() if shutil.which("apt-get") else {}
    if system.get("ID") != "debian":
        raise Unavailable("it takes its compilers from Debian's packages, so it needs Debian")
    sources = _run(
        "apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"
    )
    for release, address in map(str.split, sources.splitlines()):
        if release in (system.get("VERSION_CODENAME"), "stable"):
            return address
    raise Unavailable("apt has no source for this release of Debian")


def _unpack_packages() -> None:
    mirror, folder = _mirror(), FOLDER / "apt"
    shutil.rmtree(FOLDER, ignore_errors=True)
    for needed in (folder / "lists/partial", folder / "archives/partial", _ROOT):
        needed.mkdir(parents=True)
    releases = _RELEASE, f"{_RELEASE}-backports"
    (folder / "sources.list").write_text("".join(f"deb {mirror} {it} main\n" for it in releases))
    (folder / "status").touch()
    (folder / "settings").write_text(_APT_SETTINGS.format(folder=folder))
    apt = "apt-get", "--config-file", folder / "settings", "--quiet", "--yes"
    _run(*apt, "--error-on=any", "update")
    _run(*apt, "--download-only", "install", *_PROGRAMS)
    _run(*apt, "download", *_HEADERS, folder=folder / "archives")
    packages = sorted(folder.glob("archives/*.deb"), key=lambda path: -path.stat().st_size)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda package: _run("dpkg-deb", "--extract", package, _ROOT), packages))
    shutil.rmtree(folder)


def _build_stubs() -> None:
    STUBS.mkdir(exist_ok=True)
    options = ["-shared", "-fPIC", "-Wall", "-Werror", "-Wl,-Bsymbolic"]
    options += [f"-I{USR}/include", f"-I{USR}/include/libdrm"]
    options += [f'-DLOADER="{LIBRARIES}/libvulkan.so.1"']
    for source, library in ("instant_queue.c", "libvulkan.so.1"), ("intel_node.c", "intel_node.so"):
        _run("cc", *options, "-o", STUBS / library, _HERE / source)


def prepare() -> None:
    stamp, wanted = FOLDER / "stamp", repr((_PROGRAMS, _HEADERS))
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Unpacking Mesa and the SPIR-V tools into {FOLDER}", flush=True)
        _unpack_packages()
        stamp.write_text(wanted)
    _build_stubs()


def command(program: str | Path, preloaded: Path | None = None) -> list[str]:
    """Starts a program on the unpacked libraries. Its own child processes do not get them."""
    linker = next(LIBRARIES.glob("ld-linux*"))
    preload = ["--preload", str(preloaded)] if preloaded else []
    return [str(linker), "--library-path", f"{STUBS}:{LIBRARIES}", *preload, str(program)]
