"""`grilly doctor --report`. `./dev try-install` runs its real checks, from an installed wheel."""

import getpass
import os
import platform
import re
import time
from pathlib import Path

import numpy as np
import pytest

import grilly
from grilly._cli import _commands
from grilly._cli._doctor import facts
from grilly._cli._doctor.facts import Adapter, Vulkan
from grilly._cli._doctor.report import benchmarks, examination, supervisor
from grilly._cli._doctor.report.checks import CHECKS, checks_for
from grilly._cli._doctor.report.checks.agreement import disagreement, overall, ulps
from grilly._cli._doctor.report.privacy import Censor
from support import running_in, vulkan_device


@pytest.fixture
def report(tmp_path, monkeypatch):
    """Runs the command with these faults planted. Gives its status, and the text of its file."""
    device = vulkan_device()
    found = Vulkan((Adapter(device.name, "discrete", "", []),), {str(device): ""}, str(device))
    monkeypatch.setattr(facts, "ask_vulkan", lambda seconds: found)
    monkeypatch.setattr(supervisor, "WORKER", "faulty_worker")
    folders = [str(Path(__file__).parent), str(Path(grilly.__file__).parent.parent)]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(folders))
    monkeypatch.chdir(tmp_path)

    def run(planted, *options):
        monkeypatch.setenv("PLANTED", planted)
        status = _commands.main(["doctor", "--report", "report.txt", *options])
        return status, (tmp_path / "report.txt").read_text(encoding="utf-8")

    return run


def failures(text):
    lines = text.partition("== Summary\n")[2].splitlines()[1:]
    return [re.sub(r"planted: |, int32", "", line.strip()) for line in lines]


def test_a_sound_device(report, capsys):
    status, text = report("fine")
    assert status == 0 and f"{vulkan_device()}: 2 ok, 1 measured." in text
    for fact in (vulkan_device().driver, np.__version__, "glslang", "shared_memory_bytes", "ratio"):
        assert fact in text
    assert capsys.readouterr().out.startswith(text)


def test_each_fault_is_named_and_the_rest_still_run(report):
    status, text = report("fine wrong race raise crash lose chatter subgroups fine")
    assert status == 3
    again = ["WRONG: wrong 1", "WRONG: race 2", "RAISED: raise 3", "CRASHED: crash 4"]
    again += ["LOST THE DEVICE: lose 5", "WRONG: chatter 6"]
    first = again + ["WRONG: subgroups 7"] * vulkan_device().capabilities["subgroups"]
    assert failures(text) == first + [f"{line} (plain)" for line in again]
    assert "in run 3 of 3" in text and "5 of 5 values wrong" in text and "kernels: " in text
    assert "the driver's last words" in text and "1 measured" in text
    assert re.search(r"fine 8, int32 +[\d.]+ s  ok", text)


def test_a_hang_is_ended_and_three_resets_stop_the_report(report, monkeypatch):
    ask = supervisor.Worker.ask
    monkeypatch.setattr(
        supervisor.Worker,
        "ask",
        lambda self, job, seconds: ask(self, job, 0.2 if "hang" in str(job) else seconds),
    )
    status, text = report("hang fine lose hang fine")
    assert status == 3
    assert failures(text) == ["HUNG: hang 0", "LOST THE DEVICE: lose 2", "HUNG: hang 3"]
    assert "1 ok" in text and "Stopped, as it hung or was lost 3 times" in text


def test_a_device_that_does_not_open_and_leaves_a_process_behind(report):
    status, text = report("unopened helper")
    assert status == 3 and failures(text) == ["CRASHED: opening the device"]


def test_a_slow_device_runs_out_of_time_without_failing(report):
    """The checks would take ten minutes."""
    start = time.monotonic()
    _, text = report("slow " * 1000, "--seconds", "2")
    assert time.monotonic() - start < examination.JOB_SECONDS
    assert ("out of time" in text or "not run" in text) and failures(text) == []


def test_nothing_private_is_written(report, monkeypatch):
    monkeypatch.setenv("HOME", home := "/home/Ada Lovelace")
    monkeypatch.setenv("USERPROFILE", home)
    monkeypatch.setenv("LOGNAME", "alovelace")
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2")
    monkeypatch.setenv("VK_ADD_DRIVER_FILES", f"{home}/mesa/radeon_icd.json")
    monkeypatch.setattr(platform, "node", lambda: "engine.example.org")
    gossip = f"alovelace@engine token=hunter2hunter2 {home}/x/libdriver.so"
    monkeypatch.setattr(facts, "ask_vulkan", with_message(facts.ask_vulkan(0), gossip))
    monkeypatch.setenv("GOSSIP", gossip[::-1])
    _, text = report("crash")
    assert "radeon_icd.json" in text and "libdriver.so" in text and "last words" in text
    for secret in ("lovelace", "engine", "hunter2", "api_token", "/home", os.getcwd().lower()):
        assert secret not in text.lower()


def with_message(vulkan, message):
    return lambda seconds: Vulkan(vulkan.adapters, vulkan.usable, messages=(message,))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ('File "/srv/team/env/grilly/x.py", line 3', 'File "x.py", line 3'),
        (r"no C:\Users\Ada Lovelace\My Drivers\amd.json here", "no amd.json here"),
        (r"'c:\\users\\ada lovelace\\amd.json'", "'amd.json'"),
        (r"\\server\share\a.dll;D:/work/b.dll", "a.dll;b.dll"),
        ("~bob/a/one.json:../secret/two.json", "one.json:two.json"),
        ("in /mnt/Secret Project/lib/x.so: no file", "in x.so: no file"),
        ("from /a/b.so to /c/d.so", "from b.so to d.so"),
        ("Ada_7 on ENGINE, but canada", "..._7 on ..., but canada"),
        ("read/write of 3/4 failed", "read/write of 3/4 failed"),
    ],
)
def test_paths_and_names_are_taken_out(monkeypatch, text, kept):
    monkeypatch.setattr(os.path, "expanduser", lambda _: r"C:\Users\Ada Lovelace")
    monkeypatch.setattr(getpass, "getuser", lambda: "ada")
    monkeypatch.setattr(platform, "node", lambda: "engine.local")
    assert Censor(set())(text) == kept


def test_no_file_is_overwritten(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(facts, "ask_vulkan", lambda seconds: Vulkan(error="no driver"))
    monkeypatch.chdir(tmp_path)
    (first := tmp_path / "grilly-report.txt").write_text("mine")
    assert _commands.main(["doctor", "--report"]) == 1
    assert "No device was checked" in (tmp_path / "grilly-report-2.txt").read_text()
    for path in (first, tmp_path, tmp_path / "no" / "folder", ""):
        assert _commands.main(["doctor", "--report", str(path)]) == 2
        assert "cannot be written" in capsys.readouterr().err
    assert first.read_text() == "mine"


@pytest.mark.parametrize(
    "options", ["--seconds 9", "--report --seconds 0", "--report --seconds nan"]
)
def test_bad_limits_are_refused(options):
    with pytest.raises(SystemExit, match="2"):
        _commands.main(["doctor", *options.split()])


def test_every_check_passes_on_cpu_and_fails_for_one_wrong_value():
    for check in CHECKS:
        with running_in("cpu"):
            actual, expected = check.results(grilly.Device("cpu"), 0), check.expected(0)
        assert disagreement(actual, expected, check.bound, check.dtype) == "", check.name
        for result, right in zip(actual, expected, strict=True):
            values = result.reshape(-1).copy()
            if values.dtype.kind in "biu":
                values[-1] ^= True
            else:
                sizes = np.nan_to_num(abs(values).astype(float), nan=0, posinf=0)
                values[sizes.argmax()] *= 0.9 if check.dtype.endswith("float16") else 0.999
                if np.array_equal(values, result.reshape(-1), equal_nan=True):
                    values[sizes.argmax()] = 7  # a subnormal has too few digits to change
            wrong = [values.reshape(result.shape)]
            assert disagreement(wrong, [right], check.bound, check.dtype), check.name


@pytest.mark.parametrize(
    ("actual", "expected", "bound"),
    [
        (0.0, -0.0, None),
        (np.nan, 1.0, overall(9)),
        (1.0, np.nan, overall(9)),
        (1.0, np.inf, ulps(9)),
        (1 + 6 * 2.0**-23, 1.0, ulps(5)),
        ([1.0], 1.0, None),
    ],
)
def test_what_counts_as_wrong(actual, expected, bound):
    assert disagreement([np.array(actual)], [np.array(expected)], bound, "float32")


def test_the_first_checks_are_of_every_family():
    names = [check.name for check in CHECKS] + [it.name for it in benchmarks.BENCHMARKS]
    assert len(set(names)) == len(names)
    families = {check.family for check in CHECKS}
    assert {check.family for check in checks_for(vulkan_device())[: len(families)]} == families
