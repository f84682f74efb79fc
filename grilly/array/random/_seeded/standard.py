"""The standard samples that the forms are composed of."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.random.seeded import methods
from grilly._ops.random.seeded.methods import Method
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly.array._common._conversion import cast
from grilly.array.random._draw import Draw
from grilly.array.random._seeded.call import Call

_BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))


def _floats(
    call: Call, draw: Draw, name: str, method: Callable[[DType], Method], /, **options: Any
) -> Array:
    """Without `dtype` the stream is that of float64, whatever the default dtype."""
    numpys = getattr(call._numpys, name)
    options = {key: value for key, value in options.items() if value is not None}
    real = draw.real if "dtype" in options else _dtypes.float64
    chosen = functools.partial(method, real)
    samples = call.samples(draw.shape, real, lambda n: numpys(size=n, **options), chosen)
    return draw.checked(cast(samples, draw.real))


def uniforms(call: Call, draw: Draw, dtype: Any = None) -> Array:
    """Without `dtype` the stream is that of float64, whatever the default dtype."""
    numpys, real = call._numpys.random, draw.real
    method: Callable[[], Method] = functools.partial(methods.uniform, real)
    if dtype is not None:
        numpys = functools.partial(numpys, dtype=real)
    elif real == _dtypes.float32:

        def rounded(count: int) -> NDArray[Any]:
            samples: NDArray[Any] = call._numpys.random(count).astype(real)
            return samples.clip(max=_BELOW_ONE)

        numpys, method = rounded, lambda: methods.ROUNDED_UNIFORM
    return draw.checked(call.samples(draw.shape, real, numpys, method))


def normals(call: Call, draw: Draw, dtype: Any = None) -> Array:
    def method(real: DType) -> Method:
        return methods.POLAR if call.is_legacy else methods.layered(True, real, call.device)

    return _floats(call, draw, "standard_normal", method, dtype=dtype)


def exponentials(call: Call, draw: Draw, dtype: Any = None, way: str | None = None) -> Array:
    def method(real: DType) -> Method:
        if call.is_legacy or way not in (None, "zig"):
            return methods.inverted_exponential(real)
        return methods.layered(False, real, call.device)

    return _floats(call, draw, "standard_exponential", method, dtype=dtype, method=way)


def inverted(call: Call, draw: Draw) -> Array:
    """Of the call's own distribution, with location 0 and scale 1."""
    return _floats(call, draw, call.name, lambda _: methods.INVERTED[call.name])


def integers(call: Call, shape: tuple[int, ...], first: int, last: int, dtype: DType) -> Array:
    """From `first` to a larger `last`, inclusive."""
    numpys = call._numpys.randint if call.is_legacy else call._numpys.integers
    method = functools.partial(methods.integers, first, last - first, dtype, call.is_legacy)
    return call.samples(shape, dtype, lambda count: numpys(first, last + 1, count, dtype), method)


@functools.cache
def _stand_in(is_legacy: bool) -> Any:
    return np.random.RandomState(0) if is_legacy else np.random.default_rng(0)


def rehearse(call: Call, *arguments: Any, **options: Any) -> Any:
    """Makes the call on a generator that nobody reads, for NumPy's errors and warnings."""
    return getattr(_stand_in(call.is_legacy), call.name)(*arguments, **options)
