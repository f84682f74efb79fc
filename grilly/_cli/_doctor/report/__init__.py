"""`grilly doctor --report`: checks and times each device, and writes a file to send to us."""

import datetime
import importlib.metadata
import os
import platform
import re
import sys
import tempfile
import time

from grilly import __version__, _native
from grilly._cli import _doctor
from grilly._cli._doctor import facts as gathering
from grilly._cli._doctor.diagnosis import diagnose
from grilly._cli._doctor.report import examination
from grilly._cli._doctor.report.examination import Examination
from grilly._cli._doctor.report.output import Output, create
from grilly._cli._doctor.report.privacy import Censor
from grilly._runtime._settings import settings

INTERRUPTED = 130
# Those of Grilly's variables that reach the checks, and those of drivers that change results.
_VARIABLES = (
    "ALLOW_CPU_VULKAN",
    "GRILLY_DEBUG",
    "GRILLY_DISABLE",
    "GRILLY_MEMORY_LIMIT",
    "GRILLY_VALIDATION",
    "MVK_CONFIG_FAST_MATH_ENABLED",
    "RADV_DEBUG",
    "RADV_PERFTEST",
)


def _system() -> str:
    """The version's numbers alone, since a kernel's release may end in its builder's name."""
    version = platform.mac_ver()[0] or platform.win32_ver()[1] or platform.release()
    numbers = re.sub(r"[^\d.].*", "", version)
    return f"{platform.system()} {numbers}, {platform.machine()}, {os.cpu_count()} cores"


def _describe_machine(output: Output, seconds: float) -> dict[str, str]:
    """Returns the names of the usable devices, by label."""
    output.line(f"Grilly's report of {datetime.date.today()}, limited to {seconds:g} s")
    output.heading("Versions")
    versions = {"Grilly": __version__, "Python": platform.python_version()}
    versions |= {name: importlib.metadata.version(name) for name in ("numpy", "ml_dtypes")}
    output.facts(versions | {"compiler": _native.compiler_identity(), "system": _system()})
    output.heading("Vulkan")
    facts = gathering.gather(settings, min(seconds, examination.JOB_SECONDS))
    machine, vulkan = facts.machine, facts.vulkan
    variables = {**machine.variables, **{x: os.environ[x] for x in _VARIABLES if x in os.environ}}
    output.facts({name: output.censor(value) for name, value in variables.items()})
    output.facts({"family of system": ", ".join(machine.systems)})
    for found in vulkan.adapters:
        output.facts({"device": f"{found.name} ({found.kind}; {found.driver})"})
    for message in filter(None, (vulkan.error, *vulkan.messages)):
        output.facts({"it said": output.censor(message)})
    for finding in diagnose(facts):
        output.facts({"finding": output.censor(f"{finding.title}. {finding.explanation}")})
    return dict(vulkan.usable)


def _write(output: Output, seconds: float) -> int:
    deadline = time.monotonic() + seconds
    examined: list[Examination] = []
    status = _doctor.HEALTHY
    # The empty cache makes the compilers part of what is tried.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache_folder:
        try:
            labels = list(_describe_machine(output, seconds))
            for number, label in enumerate(labels):
                share = (deadline - time.monotonic()) / (len(labels) - number)
                examined.append(Examination(label, output, cache_folder, share))
                examined[-1].run()
        except KeyboardInterrupt:
            output.line("interrupted")
            status = INTERRUPTED
    output.heading("Summary")
    output.line("\n".join(it.summary() for it in examined) or "No device was checked.")
    if any(it.failures or "ok" not in it.verdicts.values() for it in examined):
        return status or _doctor.SELF_TEST_FAILED
    return status or (_doctor.HEALTHY if examined else _doctor.NO_DEVICE)


def run(path: str | None, seconds: float) -> int:
    """Returns the command's exit status."""
    try:
        censor = Censor({*_VARIABLES, *gathering.VARIABLES})
        with create(path) as file:
            status = _write(Output(file, censor), seconds)
    except OSError as error:
        print(f"grilly: the report cannot be written: {error}", file=sys.stderr)
        return _doctor.BAD_USAGE
    print(f"\nThe report is in {file.name!r}. Nothing was sent: attach it to an issue if you wish.")
    return status
