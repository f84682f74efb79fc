import os
import pickle
import re
import subprocess
import sys

import pytest

import grilly
import grilly.array as xp
from grilly._runtime._settings import read_settings
from support import assert_same, on_device, run_python, sample, vulkan_device

NO_DRIVER = {"VK_DRIVER_FILES": os.devnull, "VK_ICD_FILENAMES": os.devnull, "GRILLY_VALIDATION": 0}


def test_a_device_describes_itself():
    device = vulkan_device()
    assert re.fullmatch(r"vulkan:\d+", str(device))
    assert grilly.Device(str(device)) is grilly.Device(device) is device
    assert pickle.loads(pickle.dumps(device)) is device
    assert device.name and device.limits["shared_memory_bytes"] >= 16_384
    assert {"float64", "subgroups", "cooperative_matrix"} <= set(device.capabilities)
    assert grilly.devices()[-1] is grilly.Device("cpu")


def test_moving_between_devices(fused):
    data = sample((3, 4))
    x = on_device(data).T
    on_host = x.to_device("cpu")
    assert str(on_host.device) == "cpu" and (on_host + 1).device is on_host.device
    assert x.to_device(x.device) is x
    assert_same(on_host.to_device(x.device) + x, data.T * 2)
    on_host[...] = 0
    assert_same(x, data.T)


@pytest.mark.parametrize(
    "mix",
    [xp.add, xp.matmul, xp.take, lambda *both: xp.concat(both), lambda x, y: x.__setitem__(..., y)],
)
def test_mixed_devices_are_named(fused, mix):
    with pytest.raises(ValueError, match=r"different devices, vulkan:\d and cpu"):
        mix(xp.zeros(2, dtype="int64"), xp.zeros(2, dtype="int64", device="cpu"))


def test_two_vulkan_devices_in_one_process():
    # Opening the one adapter twice gives two logical devices, with all that two GPUs would have.
    run_python(
        """
        import pytest
        from grilly._runtime import _device
        first = grilly.default_device()
        second = _device._make_device("vulkan:9", first._adapter)
        x, y = (xp.arange(100_000, device=device) * 2 for device in (first, second))
        assert int(xp.sum(x.to_device(second) + y)) == 2 * int(xp.sum(x)) == 19_999_800_000
        grilly.synchronize()
        assert grilly.memory_allocated(first) > 0 and grilly.memory_allocated(second) > 0
        with pytest.raises(ValueError, match="different devices"):
            x + y
        """
    )


def test_importing_opens_no_device():
    run_python(
        """
        from grilly._runtime import _device
        assert _device._survey.cache_info().misses == 0
        assert xp.ones(2, device="cpu").tolist() == [1, 1]
        assert _device._survey.cache_info().misses == 0 and not _device.opened
        """
    )


def test_without_a_driver_the_default_is_cpu_with_one_warning():
    done = run_python(
        """
        import warnings
        warnings.simplefilter("always")
        assert not grilly.is_available()
        assert float(xp.sum(xp.ones(3) + xp.ones(3))) == 6
        assert str(grilly.default_device()) == "cpu"
        grilly.synchronize()
        """,
        GRILLY_STRICT=0,
        **NO_DRIVER,
    )
    assert done.stderr.count("FallbackWarning: no usable GPU") == 1
    assert "`grilly doctor`" in done.stderr


def test_without_a_driver_strict_mode_is_an_error():
    done = run_python("xp.ones(3)", succeeds=False, **NO_DRIVER)
    assert "RuntimeError: no usable GPU" in done.stderr


def test_without_a_driver_device_tests_fail():
    environment = os.environ | {name: str(value) for name, value in NO_DRIVER.items()}
    test = f"{__file__}::test_a_device_describes_itself"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", test],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert "1 failed" in done.stdout and "no Vulkan device" in done.stdout


def test_software_drivers_need_admitting():
    done = run_python("print([d.kind for d in grilly.devices()])", ALLOW_CPU_VULKAN=None)
    assert "software" not in done.stdout and "host" in done.stdout


def test_the_environment_chooses_the_device():
    show = "print(xp.ones(1).device)"
    assert run_python(show, GRILLY_DEVICE="cpu").stdout == "cpu\n"
    assert run_python(show, VK_GPU_INDEX=0).stdout == "vulkan:0\n"
    failed = run_python(show, succeeds=False, VK_GPU_INDEX=99)
    assert "VK_GPU_INDEX: there is no device vulkan:99" in failed.stderr


@pytest.mark.parametrize(
    "variable", ["GRILLY_STRICT", "GRILLY_DEBUG", "GRILLY_VALIDATION", "ALLOW_CPU_VULKAN"]
)
def test_switches(variable):
    on, off = read_settings({variable: "1"}), read_settings({})
    assert on != off
    assert all(read_settings({variable: value}) == on for value in ("TRUE", "yes", "On"))
    assert all(read_settings({variable: value}) == off for value in ("0", "False", "NO", "off"))
    with pytest.raises(ValueError, match=f"{variable}='maybe'"):
        read_settings({variable: "maybe"})


@pytest.mark.parametrize(
    ("text", "size"), [("2GiB", 2**31), ("1.5 mb", 1_500_000), ("4096", 4096), ("", None)]
)
def test_memory_limit_units(text, size):
    assert read_settings({"GRILLY_MEMORY_LIMIT": text}).memory_limit_bytes == size


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("GRILLY_MEMORY_LIMIT", "lots"),
        ("GRILLY_MEMORY_LIMIT", "0"),
        ("GRILLY_DISABLE", "fusoin"),
        ("GRILLY_DEFAULT_DTYPE", "float16"),
        ("VK_GPU_INDEX", "-1"),
    ],
)
def test_bad_variables_are_named(variable, value):
    with pytest.raises(ValueError, match=variable):
        read_settings({variable: value})


def test_disabling_fusion():
    run_python("xp.ones(9) + 1; assert grilly.stats()['dispatches'] == 2", GRILLY_DISABLE="fusion")


def test_debug_logs_each_launch():
    done = run_python("grilly.evaluate(xp.sum(xp.ones(9)))", GRILLY_DEBUG=1)
    assert "grilly: reduce/rows.comp: 1 workgroups" in done.stderr


def test_info_lists_devices_and_capabilities():
    done = subprocess.run([sys.executable, "-m", "grilly", "info"], capture_output=True, text=True)
    assert done.returncode == 0
    for expected in (vulkan_device().name, "cooperative_matrix", "Default device: vulkan:"):
        assert expected in done.stdout


def test_a_device_equals_its_label():
    assert grilly.Device("cpu") == "cpu" != vulkan_device()
