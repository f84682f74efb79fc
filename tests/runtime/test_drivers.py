"""The table of drivers, and what is read from their statistics."""

from types import SimpleNamespace

import pytest

from conformance.drivers.runner import Kernel, faults_of_spills
from grilly._ops.product import product_tuning
from grilly._runtime import _device
from grilly._runtime._drivers import Traits, count_spills

FEATURES = {"float64", "subgroups", "cooperative_matrix", "bfloat16_matrix", "int8_matrix"}
MATRICES = FEATURES - {"float64", "subgroups"}


def device_of(vendor, driver, description="", kind="discrete", multiprocessors=0, **identity):
    adapter = SimpleNamespace(
        identity={"vendor": vendor, "driver": driver, **identity},
        name="pretended",
        kind=kind,
        driver=description,
        api_version="1.4",
        cache_identity="pretended",
        capabilities=dict.fromkeys(FEATURES, True),
        limits={"multiprocessors": multiprocessors},
    )
    return _device._make_device("vulkan:9", adapter)


@pytest.mark.parametrize(
    ("vendor", "driver", "identity", "withheld"),
    [
        pytest.param(0x10DE, 4, {"smallest_subgroup": 32}, set(), id="NVIDIA"),
        pytest.param(0x8086, 6, {"smallest_subgroup": 8}, MATRICES, id="A770"),
        pytest.param(0x8086, 5, {"smallest_subgroup": 16}, set(), id="B580 on Windows"),
        pytest.param(0x1002, 1, {}, MATRICES, id="RDNA2 on Windows"),
        pytest.param(0x1002, 1, {"accelerates_mixed_dot_products": True}, set(), id="RDNA3"),
        pytest.param(0x1002, 3, {}, set(), id="RADV"),
        pytest.param(0x1002, 14, {}, {"subgroups"}, id="AMD on MoltenVK"),
        pytest.param(0x106B, 14, {}, set(), id="Apple on MoltenVK"),
    ],
)
def test_what_fails_on_a_driver_is_withheld(vendor, driver, identity, withheld):
    device = device_of(vendor, driver, **identity)
    missing = {name for name, present in device.capabilities.items() if not present}
    assert missing == withheld | (FEATURES & _device.settings.disabled)


def test_only_the_measured_driver_is_trusted_with_division():
    assert device_of(0x10DE, 4, "NVIDIA 580.95.05")._traits.follows_ieee
    assert not device_of(0x10DE, 4, "NVIDIA 470.256.02")._traits.follows_ieee
    # Mesa's driver for the same GPUs, and a vendor that the table lacks.
    assert device_of(0x10DE, 24, "NVK Mesa 26.1")._traits == Traits()
    assert device_of(0x5143, 8, "Qualcomm 800")._traits == Traits()


@pytest.mark.parametrize(
    ("kind", "reported", "planned"),
    [("discrete", 96, 96), ("integrated", 7, 7), ("discrete", 0, 32), ("integrated", 0, 8)],
)
def test_products_are_planned_for_the_devices_multiprocessors(kind, reported, planned):
    device = device_of(0x1002, 3, kind=kind, multiprocessors=reported)
    assert product_tuning.tuning_of(device).multiprocessors == planned


def test_the_gpu_that_was_measured_keeps_its_figures():
    assert (
        product_tuning.tuning_of(device_of(0x10DE, 4, multiprocessors=132)) == product_tuning.TUNING
    )


@pytest.mark.parametrize(
    ("statistics", "count"),
    [
        ({"Spilled VGPRs": 3, "Spilled SGPRs": 40, "Scratch size": 768, "VGPRs": 256}, 3),
        ({"Spills": 251, "Fills": 300, "Max live registers": 226}, 251),
        ({"Spills to memory": 2, "Spills to reg": 9}, 2),
        ({"scratchMemUsageInBytes": 64, "numUsedVgprs": 256}, 16),
        ({"Register Count": 255}, 0),
    ],
)
def test_spills_are_counted_under_each_drivers_names(statistics, count):
    assert count_spills(statistics) == count


@pytest.mark.parametrize(
    ("spills", "listed", "fails"), [(0, 0, False), (1, 0, True), (11, 10, False), (20, 10, True)]
)
def test_the_suite_fails_on_a_spill_that_is_not_listed(spills, listed, fails):
    kernel = Kernel("product", "tiled.comp", "", {}, spills)
    assert any(faults_of_spills([kernel], {"product: tiled.comp": listed})) == fails
