"""Gives each worker of a cluster a GPU."""

from typing import Any

from distributed import Client, Scheduler, SchedulerPlugin, Worker, WorkerPlugin

from grilly._runtime import _device
from grilly._runtime._settings import settings
from grilly.array import _pickling

_NAME = "grilly_gpu"


class _Register(SchedulerPlugin):
    """Keeps each claim with the scheduler's record of the worker, so that it ends with it."""

    idempotent = True

    def start(self, scheduler: Scheduler) -> None:  # type: ignore[override]
        def claim(address: str, gpus: int) -> int:
            own = scheduler.workers[address]
            neighbours = (it for it in scheduler.workers.values() if it.host == own.host)
            taken = [it.extra.get(_NAME) for it in neighbours]
            index: int = own.extra.setdefault(_NAME, min(range(gpus), key=taken.count))
            return index

        scheduler.handlers[_NAME] = claim


class _Claim(WorkerPlugin):
    idempotent = True

    async def setup(self, worker: Worker) -> None:
        gpus = _device.survey().usable
        if gpus and settings.device is None:
            claim = getattr(worker.scheduler, _NAME)
            _device.set_default_device(gpus[await claim(address=worker.address, gpus=len(gpus))])
        _device.default_device()  # which says why, if there is no GPU
        _pickling.for_dask.in_worker = True

    def teardown(self, worker: Worker) -> None:
        _pickling.for_dask.in_worker = False


def _own_device() -> str:
    return str(_device.default_device())


def assign_gpus(client: Client) -> dict[str, str]:
    """Gives each worker a GPU of its machine, also those that join or restart later.

    A worker takes the GPU that the fewest others have, unless `GRILLY_DEVICE` or `VK_GPU_INDEX`
    chose for it. That becomes its default device, and every Grilly array that reaches it lands
    there. Each worker must be a process of its own. Returns the device's name for the address of
    each present worker.

        client = distributed.Client(n_workers=4, threads_per_worker=1)
        grilly.dask.assign_gpus(client)
    """
    if client.asynchronous:
        raise ValueError("assign_gpus waits for the workers, so it needs a synchronous client")
    client.register_plugin(_Register(), name=_NAME)
    client.register_plugin(_Claim(), name=_NAME)
    names: dict[str, Any] = client.run(_own_device)
    return names
