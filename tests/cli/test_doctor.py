"""`grilly doctor`: for real where a case can be staged, else on folders and made-up facts."""

import dataclasses
import os
import signal
import subprocess
import sys

import pytest

import grilly.array as xp
from grilly._cli import _doctor
from grilly._cli._doctor import facts, self_test
from grilly._cli._doctor.diagnosis import diagnose
from grilly._cli._doctor.facts import Adapter, Facts, Machine, Outcome, Vulkan
from grilly._runtime._settings import read_settings
from support import vulkan_device

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it stages Linux's files")

DEBIAN = ("ubuntu", "debian", "linux")
NO_LOADER = Vulkan(error="the Vulkan loader (libvulkan) is not installed")
NO_DRIVER = Vulkan(error="vkCreateInstance failed with VK_ERROR_INCOMPATIBLE_DRIVER")
SOFTWARE = Vulkan(adapters=(Adapter("llvmpipe", "software", "llvmpipe Mesa", []),))
HEALTHY = Vulkan(
    adapters=(Adapter("Tesla T4", "discrete", "NVIDIA 570", []), *SOFTWARE.adapters),
    usable={"vulkan:0": "Tesla T4"},
    default="vulkan:0",
)
NVIDIA_CONTAINER = "NVIDIA container without the graphics libraries"
NVIDIA_FILES = ("etc/vulkan/icd.d/nvidia_icd.json", "usr/share/glvnd/egl_vendor.d/10_nvidia.json")


def doctor(**variables):
    command = [sys.executable, "-m", "grilly", "doctor"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.stderr == ""
    return done.returncode, done.stdout


def remedies(machine, vulkan, **variables):
    """Each finding's remedy, by its title."""
    findings = diagnose(Facts(machine, vulkan, read_settings(variables)))
    return {finding.title: "\n".join(finding.remedy) for finding in findings}


@pytest.fixture
def staged(tmp_path, monkeypatch):
    """Inspects a folder that holds these files, on which the libraries in `absent` do not load."""

    def inspect(*files, absent=(), **variables):
        def load(name):
            if name in absent:
                raise OSError(f"{name}: cannot open shared object file")

        for name in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        monkeypatch.setattr(facts.ctypes, "CDLL", load)
        return dataclasses.replace(facts.inspect_linux(tmp_path, variables), systems=DEBIAN)

    return inspect


def test_a_usable_device_passes_its_self_test():
    status, report = doctor()
    assert status == 0, report
    assert f"Self-test of {vulkan_device()}, {vulkan_device().name}" in report
    assert "matrix product   ok" in report and "FAILED" not in report


def test_software_drivers_are_told_from_gpus():
    has_gpu = vulkan_device().kind != "software"
    status, report = doctor(ALLOW_CPU_VULKAN="0")
    assert status == (0 if has_gpu else 1)
    assert ("Only a software driver" in report) == ("ALLOW_CPU_VULKAN=1" in report) != has_gpu


@on_linux
def test_no_loader(tmp_path):
    for name in ("libvulkan.so.1", "libvulkan.so"):
        (tmp_path / name).touch()
    status, report = doctor(LD_LIBRARY_PATH=str(tmp_path))
    assert status == 1
    assert "No Vulkan loader" in report and "No Vulkan driver" not in report


def test_a_driver_that_does_not_load_is_named(tmp_path):
    file = tmp_path / "driver.json"
    file.write_text(
        '{"file_format_version": "1.0.0",'
        ' "ICD": {"library_path": "libabsent_driver.so", "api_version": "1.3.0"}}'
    )
    status, report = doctor(VK_DRIVER_FILES=str(file), VK_ICD_FILENAMES=str(file))
    assert status == 1
    assert "No Vulkan loader" not in report and "Self-test" not in report
    assert "libabsent_driver.so" in report and "VK_DRIVER_FILES restricts" in report
    assert "No Vulkan driver" in report or "NVIDIA" in report  # as the machine has one or not


@pytest.mark.parametrize(
    ("code", "failure"),
    [("import os; os._exit(70)", "status 70"), ("import time; time.sleep(600)", "did not finish")],
)
def test_a_crash_or_a_hang_is_survived(tmp_path, monkeypatch, code, failure):
    (tmp_path / "grilly_faulty_probe.py").write_text(code)
    run_child = facts.run_child
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(facts, "run_child", lambda _, **x: run_child("grilly_faulty_probe", **x))
    vulkan = facts.ask_vulkan(0.2 if "sleep" in code else 300)
    assert failure in vulkan.crash
    assert list(remedies(Machine(DEBIAN), vulkan)) == ["A driver crashes or hangs"]


@pytest.mark.parametrize(
    ("systems", "vulkan", "title", "advice"),
    [
        (DEBIAN, NO_LOADER, "No Vulkan loader", "apt-get install libvulkan1"),
        (("rocky", "fedora", "linux"), NO_LOADER, "No Vulkan loader", "dnf install vulkan-loader"),
        (("nixos", "linux"), NO_LOADER, "No Vulkan loader", "Install the Vulkan loader."),
        (("darwin",), NO_LOADER, "No Vulkan loader", "brew install vulkan-loader molten-vk"),
        (("win32",), NO_LOADER, "No Vulkan loader", "your GPU's maker"),
        (("arch", "linux"), NO_DRIVER, "No Vulkan driver", "pacman -S vulkan-radeon"),
        (("darwin",), NO_DRIVER, "No Vulkan driver", "brew install molten-vk"),
        (("win32",), NO_DRIVER, "No Vulkan driver", "your GPU's maker"),
        (DEBIAN, Vulkan(), "No Vulkan driver", "for AMD: apt-get install mesa-vulkan-drivers"),
        (DEBIAN, SOFTWARE, "Only a software driver", "for AMD: apt-get install mesa-vulkan"),
        (DEBIAN, Vulkan(error="GRILLY_VALIDATION is on, but"), "Vulkan does not start", ""),
    ],
)
def test_each_case_has_one_finding_with_its_platforms_remedy(systems, vulkan, title, advice):
    found = remedies(Machine(systems, vendors=("AMD",)), vulkan)
    assert list(found) == [title] and advice in found[title]


def test_a_missing_feature_is_named():
    old = Adapter("HD Graphics 4000", "integrated", "Mesa", ["64-bit integers"])
    vulkan = Vulkan(adapters=(old, *SOFTWARE.adapters))
    (finding,) = diagnose(Facts(Machine(DEBIAN), vulkan, read_settings({})))
    assert finding.title == "Missing feature"
    assert "HD Graphics 4000 lacks 64-bit integers" in finding.explanation


@pytest.mark.parametrize(("chosen", "default"), [("cpu", "cpu"), ("vulkan:7", None)])
def test_a_variable_that_passes_over_the_gpu_is_named(chosen, default, monkeypatch, capsys):
    vulkan = dataclasses.replace(HEALTHY, default=default)
    found = Facts(Machine(), vulkan, read_settings({"GRILLY_DEVICE": chosen}))
    monkeypatch.setattr(facts, "gather", lambda settings: found)
    monkeypatch.setattr(facts, "run_child", lambda *arguments: Outcome("", (), ""))
    assert _doctor.run() == 1
    assert f"GRILLY_DEVICE asks for {chosen}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("vulkan", "others"),
    [(NO_DRIVER, []), (NO_LOADER, ["No Vulkan loader"]), (SOFTWARE, ["Only a software driver"])],
)
def test_a_container_for_cuda_alone(staged, vulkan, others):
    machine = staged(
        ".dockerenv",
        "dev/nvidiactl",
        absent=[facts.NVIDIA_LIBRARY, facts.EGL_LIBRARY],
        NVIDIA_DRIVER_CAPABILITIES="compute,utility",
    )
    found = remedies(machine, vulkan)
    assert list(found) == [*others, NVIDIA_CONTAINER]
    assert "NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics" in found[NVIDIA_CONTAINER]
    assert "apt-get install libegl1 libglvnd0" in found[NVIDIA_CONTAINER]


def test_a_container_whose_driver_is_mounted_where_no_loader_looks(staged, tmp_path):
    driver = "usr/local/nvidia/share/vulkan/icd.d/nvidia_icd.json"
    vendor = "usr/local/nvidia/share/glvnd/egl_vendor.d/10_nvidia.json"
    machine = staged("dev/nvidiactl", driver, vendor, KUBERNETES_SERVICE_HOST="cluster")
    first, second = remedies(machine, NO_DRIVER)[NVIDIA_CONTAINER].splitlines()
    assert first.endswith(f"export VK_DRIVER_FILES={tmp_path / driver}")
    assert second.endswith(f"export __EGL_VENDOR_LIBRARY_FILENAMES={tmp_path / vendor}")

    followed = staged(VK_DRIVER_FILES=driver, __EGL_VENDOR_LIBRARY_FILENAMES=vendor)
    assert list(remedies(followed, NO_DRIVER)) == ["NVIDIA's driver does not start"]


def test_a_host_with_a_compute_only_driver(staged):
    machine = staged("dev/nvidiactl", absent=[facts.NVIDIA_LIBRARY])
    ((title, remedy),) = remedies(machine, NO_DRIVER).items()
    assert title == "NVIDIA driver without the graphics libraries"
    assert "compute-only" in remedy and "container" not in remedy

    inside = staged(".dockerenv", absent=[facts.NVIDIA_LIBRARY], NVIDIA_DRIVER_CAPABILITIES="all")
    assert remedies(inside, NO_DRIVER)[NVIDIA_CONTAINER].startswith("On the host")


def test_a_complete_container_has_no_findings(staged):
    machine = staged(".dockerenv", "dev/nvidiactl", *NVIDIA_FILES)
    assert remedies(machine, HEALTHY) == {}
    assert list(remedies(machine, NO_LOADER)) == ["No Vulkan loader"]


def test_only_display_controllers_count_as_gpus(staged, tmp_path):
    for slot, kind, vendor in [("a", "0x030200", "0x1002"), ("b", "0x020000", "0x8086")]:
        (folder := tmp_path / "sys/bus/pci/devices" / slot).mkdir(parents=True)
        (folder / "class").write_text(kind + "\n")
        (folder / "vendor").write_text(vendor + "\n")
    assert staged().vendors == ("AMD",)


def test_a_device_file_that_cannot_be_opened(staged, monkeypatch):
    assert "No permission" not in remedies(staged("dev/dri/renderD128"), SOFTWARE)
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert "render" in remedies(staged(), SOFTWARE)["No permission"]


def test_wrong_values_and_errors_fail_the_self_test(fused, monkeypatch, capsys):
    def lose_the_device(*arguments, **options):
        raise RuntimeError("VK_ERROR_DEVICE_LOST")

    monkeypatch.setattr(xp, "sort", lambda x: x)
    monkeypatch.setattr(xp, "sum", lose_the_device)
    assert self_test.main(str(vulkan_device())) == 1
    results = {line[:17].strip(): line[17:] for line in capsys.readouterr().out.splitlines()}
    assert "differ from NumPy's" in results.pop("sort")
    assert "VK_ERROR_DEVICE_LOST" in results.pop("reduction")
    assert set(results.values()) == {"ok"}


def test_a_failed_self_test_has_its_own_status(monkeypatch, capsys):
    monkeypatch.setattr(facts, "gather", lambda settings: Facts(Machine(), HEALTHY, settings))
    crash = Outcome("transfer ok\n", ("last words",), "was ended by signal 11")
    monkeypatch.setattr(facts, "run_child", lambda *arguments: crash)
    assert _doctor.run() == 3
    report = capsys.readouterr().out
    assert "signal 11" in report and "last words" in report and "failed on vulkan:0" in report


def test_a_process_that_a_driver_leaves_behind_is_not_waited_for(tmp_path, monkeypatch):
    helper = [sys.executable, "-Sc", "import time; time.sleep(30)"]
    code = f"import subprocess; print(subprocess.Popen({helper!r}).pid)"
    (tmp_path / "grilly_parent.py").write_text(code)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    outcome = facts.run_child("grilly_parent", seconds=20)
    assert outcome.failure == ""
    os.kill(int(outcome.output), signal.SIGTERM)
