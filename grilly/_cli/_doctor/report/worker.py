"""A child process of the report: describes the named device, then runs the jobs that it is sent.

Each line of its input names a job, and each line of its output is an answer in JSON.
"""

import json
import os
import sys
import warnings
from typing import Any

import numpy as np

import grilly
import grilly.array as xp
from grilly import _native
from grilly._cli._doctor.report.benchmarks import BENCHMARKS, Benchmark
from grilly._cli._doctor.report.checks import CHECKS, Check, checks_for
from grilly._runtime._device import Device


def _description(device: Device) -> dict[str, Any]:
    assert device._adapter is not None
    return {
        "name": f"{device.name} ({device.kind})",
        "driver": device.driver,
        "identity": ", ".join(f"{name} {int(x)}" for name, x in device._adapter.identity.items()),
        **device.capabilities,
        **device.limits,
    }


def _run(job: Check | Benchmark, device: Device) -> tuple[str, str]:
    """The verdict, and what there is to say."""
    try:
        if isinstance(job, Benchmark):
            return "measured", job.measure(device)
        fault = job.fault(device)
    except Exception as error:
        is_lost = " is lost" in str(error) or "VK_ERROR_DEVICE_LOST" in str(error)
        return "LOST THE DEVICE" if is_lost else "RAISED", f"{type(error).__name__}: {error}"
    return "WRONG" if fault else "ok", fault


def main(label: str) -> None:
    # Drivers and layers print too, so the answers get the stream to themselves.
    answers = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    _native.options.kernels_on_trial = 0  # work that never repeats gets its own kernels too
    grilly.set_default_device(label)
    device = grilly.default_device()
    xp.asnumpy(xp.asarray(np.zeros(1 << 18, np.float32)))  # opens it
    checks = checks_for(device)
    greeting = {
        "device": _description(device),
        "checks": [check.name for check in checks],
        "portable": [check.name for check in checks if check.portable],
        "benchmarks": [benchmark.name for benchmark in BENCHMARKS],
    }
    print(json.dumps(greeting), file=answers, flush=True)
    # A check that failed comes again to a worker without the capability that it is for.
    jobs: dict[str, Check | Benchmark] = {job.name: job for job in (*CHECKS, *checks)}
    jobs |= {job.name: job for job in BENCHMARKS}
    for line in sys.stdin:
        print(json.dumps(_run(jobs[line.strip()], device)), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
