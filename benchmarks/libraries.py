"""What the harness needs from each array library."""

import functools
import importlib
import itertools
import os
from collections.abc import Callable, Sequence
from typing import Any, Self

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from benchmarks.workload import Workload


class Library:
    """An array library. These defaults suit one that computes at once, on the host."""

    name: str
    version: str
    xp: Any
    device = "cpu"
    on_gpu = False

    evaluate: Callable[..., None] | None = None
    """Launches deferred arrays, in a library that has them."""

    def bind(self, workload: Workload) -> Callable[..., Any]:
        """Return the workload's function, taking arrays alone."""
        return functools.partial(workload.function, self.xp)

    def upload(self, array: NDArray[Any]) -> Any:
        return self.xp.asarray(array)

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def wait(self, result: Any) -> None:
        """Block until `result` and all earlier work are computed."""

    def compute(self, values: Sequence[Any]) -> None:
        """Block until the arrays among `values` are computed, deferred ones too."""
        if self.evaluate is not None:
            self.evaluate(*(value for value in values if isinstance(value, self.xp.ndarray)))
        self.wait(values)

    def open(self) -> None:
        """Open the device, which a library may put off until its first use."""

    def with_peak_bytes(self, run: Callable[[], float]) -> tuple[float, int]:
        """Return the result of `run`, and the most device memory that its arrays held at once."""
        return run(), 0

    def profile(self, run: Callable[[], object]) -> str:
        """Return a table of the kernels of `run`, in a library that can make one."""
        return ""

    def free_memory(self) -> None:
        """Hand cached device memory back to the driver."""

    def counters(self) -> dict[str, int] | None:
        """Return the running totals of ``grilly.stats()``, in a library that keeps them."""
        return None


class NumPy(Library):
    name = "numpy"
    version = np.__version__
    xp = np


class Grilly(Library):
    name = "grilly"

    def __init__(self, strict: bool = True) -> None:
        if strict:
            os.environ["GRILLY_STRICT"] = "1"
        self._grilly = importlib.import_module("grilly")
        self.xp = importlib.import_module("grilly.array")
        self.version = self._grilly.__version__
        self.evaluate = self._grilly.evaluate
        device = self._grilly.default_device()
        self.device = device.name
        self.driver: str = device.driver
        self.on_gpu = device.kind not in ("software", "host")

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(self.xp.asnumpy(array))

    def wait(self, result: Any) -> None:
        self._grilly.synchronize()

    def open(self) -> None:
        self._grilly.mem_get_info()

    def with_peak_bytes(self, run: Callable[[], float]) -> tuple[float, int]:
        before = self._grilly.memory_allocated()
        self._grilly.reset_peak_memory_stats()
        return run(), self._grilly.max_memory_allocated() - before

    def profile(self, run: Callable[[], object]) -> str:
        with self._grilly.profile() as profiled:
            run()
        return str(profiled)

    def free_memory(self) -> None:
        self._grilly.synchronize()
        self._grilly.empty_cache()

    def counters(self) -> dict[str, int]:
        return dict(self._grilly.stats())


class GrillyOnCpu(Library):
    """The `cpu` device, which is the default one inside a `with` block."""

    name = "grilly"

    def __enter__(self) -> Self:
        self._grilly = importlib.import_module("grilly")
        self.xp = importlib.import_module("grilly.array")
        self.version = self._grilly.__version__
        # Asking for the default would open a device.
        self._before = self._grilly._runtime._device._default
        self._grilly.set_default_device("cpu")
        return self

    def __exit__(self, *failure: object) -> None:
        self._grilly._runtime._device._default = self._before


class CuPy(Library):
    name = "cupy"
    on_gpu = True

    def __init__(self) -> None:
        os.environ["CUPY_TF32"] = "0"
        self.xp = importlib.import_module("cupy")
        self.version = self.xp.__version__
        self._device = self.xp.cuda.Device()
        self.device = self.xp.cuda.runtime.getDeviceProperties(self._device.id)["name"].decode()

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(self.xp.asnumpy(array))

    def wait(self, result: Any) -> None:
        self._device.synchronize()

    def open(self) -> None:
        self.xp.cuda.runtime.memGetInfo()

    def with_peak_bytes(self, run: Callable[[], float]) -> tuple[float, int]:
        # The pool keeps no peak of its own.
        changes = [0]

        class Tally(self.xp.cuda.MemoryHook):  # type: ignore[misc, name-defined]
            name = "Tally"

            def malloc_postprocess(self, **block: int) -> None:
                changes.append(block["mem_size"])

            def free_postprocess(self, **block: int) -> None:
                changes.append(-block["mem_size"])

        with Tally():
            result = run()
        return result, max(itertools.accumulate(changes))

    def free_memory(self) -> None:
        self.xp.fft.config.get_plan_cache().clear()
        self.xp.get_default_memory_pool().free_all_blocks()


class _TorchNamespace:
    """``torch`` with creation functions on one device.

    ``torch.set_default_device`` would do the same, but it slows every call down.
    """

    def __init__(self, torch: Any, device: str) -> None:
        vars(self).update(vars(torch))
        for name in ("arange", "asarray", "empty", "eye", "full", "linspace", "ones", "zeros"):
            setattr(self, name, functools.partial(getattr(torch, name), device=device))


class PyTorch(Library):
    name = "torch"

    def __init__(self) -> None:
        self._torch = importlib.import_module("torch")
        self._torch.set_float32_matmul_precision("highest")
        self._torch.backends.cudnn.allow_tf32 = False
        self.version = str(self._torch.__version__)
        self.on_gpu = self._torch.cuda.is_available()
        self.xp = _TorchNamespace(self._torch, "cuda" if self.on_gpu else "cpu")
        if self.on_gpu:
            self.device = self._torch.cuda.get_device_name()

    def upload(self, array: NDArray[Any]) -> Any:
        # PyTorch and NumPy exchange no bfloat16, so it travels as float32.
        if array.dtype == ml_dtypes.bfloat16:
            return self.xp.asarray(array.astype(np.float32)).bfloat16()
        return self.xp.asarray(array)

    def download(self, array: Any) -> NDArray[Any]:
        if array.dtype == self._torch.bfloat16:
            return self.download(array.float()).astype(ml_dtypes.bfloat16)
        return np.asarray(array.cpu().numpy())

    def wait(self, result: Any) -> None:
        if self.on_gpu:
            self._torch.cuda.synchronize()

    def free_memory(self) -> None:
        if self.on_gpu:
            self._torch.cuda.empty_cache()


class _Assignable:
    """A JAX array that takes item assignment, as ``array.at[index].set(value)``."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __getitem__(self, index: Any) -> Any:
        return self.array[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self.array = self.array.at[index].set(value)


class Jax(Library):
    """Jitted JAX.

    Its memory pool grows on demand and cannot be emptied. The allocator that does hand memory
    back would slow every call down.
    """

    name = "jax"

    def __init__(self) -> None:
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self._jax = importlib.import_module("jax")
        self._jax.config.update("jax_enable_x64", True)
        self._jax.config.update("jax_default_matmul_precision", "highest")
        self.xp = importlib.import_module("jax.numpy")
        self.version = self._jax.__version__
        device = self._jax.devices()[0]
        self.device = device.device_kind
        self.on_gpu = device.platform == "gpu"

    def bind(self, workload: Workload) -> Callable[..., Any]:
        def assign(first: Any, *others: Any) -> Any:
            target = _Assignable(first)
            workload.function(self.xp, target, *others)
            return target.array

        # Donating the argument lets XLA update it in place, as the other libraries do.
        jitted: Callable[..., Any] = (
            self._jax.jit(assign, donate_argnums=0)
            if workload.in_place
            else self._jax.jit(
                super().bind(workload), donate_argnums=tuple(range(workload.updates))
            )
        )
        return jitted

    def wait(self, result: Any) -> None:
        self._jax.block_until_ready(result)


PEER_LIBRARIES: dict[str, type[Library]] = {
    library.name: library for library in (NumPy, CuPy, PyTorch, Jax)
}
