"""A Dask cluster on this machine, and what its workers run for test_dask.py."""

import contextlib
import json
import os
import shutil
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
import psutil
from distributed import Client, LocalCluster, WorkerPlugin

import grilly
import grilly.array as xp

LOOPBACK = "127.0.0.1"


def with_a_second_device(folder):
    """Variables under which a copy of lavapipe, if this process uses that, is one more device."""
    if grilly.default_device().kind != "software":
        return {}
    mapped = (it.path for it in psutil.Process().memory_maps())
    library = shutil.copy(next(path for path in mapped if "libvulkan_lvp" in path), folder)
    manifest = folder / "second.json"
    driver = {"library_path": library, "api_version": "1.3.0"}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    if listed := os.environ.get("VK_DRIVER_FILES"):
        return {"VK_DRIVER_FILES": f"{listed}{os.pathsep}{manifest}"}
    return {"VK_ADD_DRIVER_FILES": str(manifest)}


@contextlib.contextmanager
def local_cluster(folder):
    """Given a host, Dask does not look for its own address by aiming a socket at a public one."""
    with (
        mock.patch.dict(os.environ),  # Dask sets variables for its children, and leaves them
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            local_directory=str(folder),
            memory_limit=0,
            env={**with_a_second_device(folder), "GRILLY_DEVICE": "", "VK_GPU_INDEX": ""},
        ) as cluster,
        Client(cluster, timeout=300) as client,
    ):
        yield client


def _arrays_in(value):
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays_in(item)
    elif isinstance(value, xp.ndarray | np.ndarray | np.generic):
        yield value


class Witness(WorkerPlugin):
    """Notes where each array is that a worker computes or receives."""

    name = "witness"

    def setup(self, worker):
        self.worker, self.places, self.sent_bytes = worker, set(), 0

    def transition(self, key, start, finish, **details):
        is_dasks_index = str(key).startswith(("shuffle-sorter", "shuffle-taker"))
        if finish == "memory" and not is_dasks_index:
            for x in _arrays_in(self.worker.data[key]):
                self.places.add(str(x.device) if type(x) is xp.ndarray else "NumPy")


def report(dask_worker):
    """What this worker has done since the last report."""
    witness = dask_worker.plugins[Witness.name]
    grilly.synchronize()
    counts = Counter(grilly.stats())
    counts["sent_bytes"] = dask_worker.transfer_outgoing_bytes_total - witness.sent_bytes
    witness.sent_bytes = dask_worker.transfer_outgoing_bytes_total
    places, witness.places = witness.places, set()
    grilly.reset_stats()
    return counts, places, str(grilly.default_device())


def smoothed(block):
    return (np.roll(block, 1, axis=0) + block + np.roll(block, -1, axis=0)) / 3


def doubled_or_death(block, marker, block_id=None):
    """The first worker that comes to the third block dies, with work in flight."""
    doubled = block * 2
    if block_id[0] == 2 and not Path(marker).exists():
        Path(marker).touch()
        grilly.evaluate(doubled)
        psutil.Process().kill()
    return doubled
