"""`grilly doctor`: why a GPU cannot be used, what to do about it, and whether it computes right."""

import platform
import textwrap

import numpy as np

from grilly import __version__
from grilly._cli._doctor import facts as gathering
from grilly._cli._doctor.diagnosis import Finding, diagnose
from grilly._cli._doctor.facts import Facts
from grilly._runtime._settings import settings

HEALTHY = 0
NO_DEVICE = 1
BAD_USAGE = 2  # as argparse has it
SELF_TEST_FAILED = 3

_COLUMNS = 100


def _summarize(facts: Facts) -> str:
    machine, vulkan = facts.machine, facts.vulkan
    rows = [("GPUs on the bus", ", ".join(machine.vendors))] if machine.vendors else []
    rows += [("Driver file", path) for path in machine.driver_files]
    rows += [("Variable", f"{name}={value}") for name, value in machine.variables.items()]
    rows += [
        ("Vulkan device", f"{found.name} ({found.kind}; {found.driver or 'an old driver'})")
        for found in vulkan.adapters
    ]
    if not vulkan.usable:
        rows += [("Vulkan said", line) for line in (vulkan.error, *vulkan.messages) if line]
    return "".join(f"{title + ':':<17}{value}\n" for title, value in rows)


def _explain(finding: Finding) -> str:
    lines = [textwrap.fill(f"{finding.title}. {finding.explanation}", _COLUMNS)]
    lines += [f"  - {step}" for step in finding.remedy]  # unbroken, so that commands can be copied
    return "\n".join(lines)


def _test(label: str, name: str) -> bool:
    print(f"Self-test of {label}, {name}", flush=True)
    outcome = gathering.run_child("grilly._cli._doctor.self_test", label)
    print(textwrap.indent(outcome.output, "  "), end="")
    if outcome.failure:
        print(textwrap.indent("\n".join([f"It {outcome.failure}.", *outcome.messages]), "  "))
    print()
    return not outcome.failure


def run() -> int:
    """Prints the report, and returns the command's exit status."""
    versions = f"Grilly {__version__}, NumPy {np.__version__}, Python {platform.python_version()}"
    print(f"{versions}, {platform.platform()}", flush=True)
    facts = gathering.gather(settings)
    print(_summarize(facts))
    for finding in diagnose(facts):
        print(_explain(finding), end="\n\n")
    failed = [label for label, name in facts.vulkan.usable.items() if not _test(label, name)]
    if failed:
        print(f"The self-test failed on {', '.join(failed)}. Update the driver, or choose another")
        print("device with GRILLY_DEVICE. For a bug report, run `grilly doctor --report`.")
        return SELF_TEST_FAILED
    if facts.vulkan.default not in facts.vulkan.usable:
        print("Programs will not run on a Vulkan device.")
        return NO_DEVICE
    print(f"Programs will run on {facts.vulkan.default}.")
    return HEALTHY
