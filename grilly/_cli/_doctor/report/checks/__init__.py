"""What the report checks."""

import itertools

from grilly._cli._doctor.report.checks import (  # noqa: F401 - each adds to CHECKS
    arithmetic,
    arrays,
    layers,
    matrices,
    races,
)
from grilly._cli._doctor.report.checks.check import CHECKS, Check
from grilly._runtime._device import Device

__all__ = ["CHECKS", "Check", "checks_for"]


def _in_turns(groups: list[list[Check]]) -> list[Check]:
    return [check for turn in itertools.zip_longest(*groups) for check in turn if check]


def checks_for(device: Device) -> list[Check]:
    """Families take turns, as do the functions of each, so time cut short leaves a sample."""
    families: dict[str, dict[str, list[Check]]] = {}
    for check in CHECKS:
        if not check.needs or device.capabilities.get(check.needs):
            families.setdefault(check.family, {}).setdefault(check.subject, []).append(check)
    return _in_turns([_in_turns(list(subjects.values())) for subjects in families.values()])
