"""The report's worker with a few small checks, and the faults that PLANTED names."""

import os
import subprocess
import sys
import time

import numpy as np

from grilly._cli._doctor.report import benchmarks, worker
from grilly._cli._doctor.report.checks.check import Check

PLANTED = os.environ["PLANTED"].split()
calls = []


def crash(x):
    print(
        "the driver's last words", os.environ.get("GOSSIP", "")[::-1], file=sys.stderr, flush=True
    )
    if "helper" in PLANTED:  # it inherits the pipes, and lasts until the report closes its input
        subprocess.Popen([sys.executable, "-Sc", "import sys; sys.stdin.read()"])
    os.abort()


def lose(x):
    raise RuntimeError("the GPU is lost: vkQueueSubmit failed with VK_ERROR_DEVICE_LOST")


def race(x):
    calls.append(x)
    return x + (len(calls) == 3)


FAULTS = {
    "fine": lambda x: x,
    "chatter": lambda x: (print('["ok", "from the driver"]', flush=True), x + 1)[1],
    "wrong": lambda x: x + 1,
    "subgroups": lambda x: x + x.device.capabilities["subgroups"],
    "race": race,
    "raise": lambda x: x[9],
    "crash": crash,
    "hang": lambda x: time.sleep(600),
    "lose": lose,
    "slow": lambda x: (time.sleep(0.2), x)[1],
}


def planted(number, fault):
    def function(xp, data):
        x = -data.whole(9, 5)
        return x if xp is np else FAULTS[fault](x)

    return Check("planted", f"{fault} {number}", "int32", function, None, portable=number == 0)


if "unopened" in PLANTED:
    crash(None)
worker.checks_for = lambda device: [planted(*it) for it in enumerate(PLANTED)]
worker.BENCHMARKS = [benchmarks.BENCHMARKS[0]._replace(sizes=(99,))]
worker.main(sys.argv[1])
