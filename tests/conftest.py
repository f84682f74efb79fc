"""Runs every test in strict mode on a Vulkan device, unless it asks for another mode."""

import os
from pathlib import Path

os.environ.setdefault("ALLOW_CPU_VULKAN", "1")
os.environ.setdefault("GRILLY_CACHE_DIR", str(Path(__file__).parent.parent / "build" / "kernels"))
os.environ["GRILLY_STRICT"] = "1"

import hypothesis
import ml_dtypes  # noqa: F401 - so that NumPy knows the name "bfloat16"
import pytest

import grilly
from grilly import _native
from grilly._runtime import _device
from grilly.array._ndarray import _hooks
from quick_tier import quick_sample

pytest.register_assert_rewrite("huge_support", "support")

from support import assert_no_validation_messages, running_in  # noqa: E402

# Tests are programs that never repeat, and they count launches.
_native.options.kernels_on_trial = 0

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run a few tests of each file")
    parser.addoption("--full-size", action="store_true", help="run tests/large at real sizes")


def pytest_collection_modifyitems(config, items):
    # These take a minute each. At the end they would leave the other workers idle.
    items.sort(key=lambda item: item.path.name != "test_weaker_devices.py")
    if config.getoption("--quick"):
        kept = quick_sample(items)
        config.hook.pytest_deselected(items=[item for item in items if item not in kept])
        items[:] = [item for item in items if item in kept]


def pytest_report_header():
    found = ", ".join(f"{device} ({device.name}, {device.driver})" for device in grilly.devices())
    validation = os.environ.get("GRILLY_VALIDATION", "0")
    return [f"devices: {found}", f"GRILLY_VALIDATION={validation}"]


@pytest.fixture(autouse=True)
def no_validation_messages(request):
    yield
    oversized = request.node.get_closest_marker("oversized") is not None
    assert_no_validation_messages(_native.take_validation_messages(), oversized=oversized)


@pytest.fixture(autouse=True)
def no_earlier_plans():
    """Tests patch the tables that plans are made from."""
    _native.forget_plans()


@pytest.fixture(autouse=True)
def no_earlier_report_of_traffic():
    """It is made once in a process, so that one test would hide it from the next."""
    _hooks._reported_export_traffic = False


@pytest.fixture(autouse=True)
def no_unread_errors():
    yield
    for device in _device.opened:
        device._context.check_gathers()
        device._context.wait_idle()
        assert not device._context.take_unreported_errors()


@pytest.fixture(params=["cpu", "unfused", "fused", "relaxed"])
def mode(request):
    """Runs the test on the host, in shaders without and with fusion, and placed as for users."""
    with running_in(request.param):
        yield request.param


@pytest.fixture
def fused():
    """Runs the test in shaders, with fusion, from counts of zero."""
    with running_in("fused"):
        yield


@pytest.fixture
def relaxed():
    """Runs the test as a user's program runs: on the device, but not in strict mode."""
    with running_in("relaxed"):
        yield
