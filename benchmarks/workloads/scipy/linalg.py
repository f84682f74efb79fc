"""Rows for `linalg`: triangular, dense and banded systems, and the exponential."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.inputs import Inputs
from benchmarks.workload import Workload, one_pass
from benchmarks.workloads.scipy.common import row, scipys

_LEVELS = 50  # of an ocean's water column


def _system(inputs: Inputs, side: int, *columns: int) -> list[NDArray[Any]]:
    """Its matrix is well conditioned, and so is each triangle."""
    side = inputs.side(side)
    a = inputs.normal(side, side, dtype=np.float64) / side + np.eye(side)
    return [a, inputs.normal(side, *(inputs.side(count) for count in columns), dtype=np.float64)]


def _bands(inputs: Inputs, *shape: int) -> NDArray[Any]:
    bands = -inputs.fractions(*shape)
    bands[..., shape[-2] // 2, :] += shape[-2]
    return bands


def _water_columns(inputs: Inputs) -> list[NDArray[Any]]:
    """Many short systems as one, with zeros between them."""
    size = _LEVELS * inputs.count(80_000)
    upper, diagonal, lower = _bands(inputs, 3, size)
    lower[::_LEVELS] = upper[_LEVELS - 1 :: _LEVELS] = 0
    return [lower, diagonal, upper, inputs.fractions(size)]


def _with_cusparse(xp: Any, lower: Any, diagonal: Any, upper: Any, b: Any) -> Any:
    """CuPy has no banded solver, but it binds cuSPARSE's, which pivots too and works in place."""
    cusparse = importlib.import_module("cupy_backends.cuda.libs.cusparse")
    x = b.copy(order="F")
    pointers = [array.data.ptr for array in (lower, diagonal, upper, x)]
    arguments = xp.cuda.device.get_cusparse_handle(), len(x), x.size // len(x), *pointers, len(x)
    workspace = xp.empty(cusparse.dgtsv2_bufferSizeExt(*arguments), "int8")
    cusparse.dgtsv2(*arguments, workspace.data.ptr)
    return x


def _gtsv(xp: Any, lower: Any, diagonal: Any, upper: Any, b: Any) -> Any:
    if xp.__name__ == "cupy":
        return _with_cusparse(xp, lower, diagonal, upper, b)
    return scipys(xp, "linalg.lapack").dgtsv(lower[1:], diagonal, upper[:-1], b)[3]


def _grid_lines(inputs: Inputs) -> list[NDArray[Any]]:
    """Half a step of the alternating direction method: one matrix for each line of a grid."""
    side = inputs.side(2048)
    upper, diagonal, lower = _bands(inputs, 3, side)
    lower[0] = upper[-1] = 0
    return [lower, diagonal, upper, inputs.fractions(side, side)]


def _solve_triangular(xp: Any, a: Any, b: Any) -> Any:
    # CuPy's default differs from SciPy's.
    return scipys(xp, "linalg").solve_triangular(a, b, check_finite=True)


def _factor_and_solve(xp: Any, a: Any, b: Any) -> Any:
    linalg = scipys(xp, "linalg")
    return linalg.lu_solve(linalg.lu_factor(a), b)


def _solve_banded(xp: Any, bands: Any, b: Any) -> Any:
    reach = bands.shape[-2] // 2
    return scipys(xp, "linalg").solve_banded((reach, reach), bands, b)


def _banded_systems(inputs: Inputs, *shape: int) -> list[NDArray[Any]]:
    return [_bands(inputs, *shape), inputs.fractions(*shape[:-2], shape[-1], 1)]


def _expm(xp: Any, a: Any) -> Any:
    return scipys(xp, "linalg").expm(a)


def _generator(inputs: Inputs) -> list[NDArray[Any]]:
    side = inputs.side(1024)
    return [inputs.normal(side, side, dtype=np.float64) / side**0.5]


_ON_THE_HOST: dict[str, Any] = {"peers": ("numpy",), "slow_on_numpy": False}

WORKLOADS: list[Workload] = [
    row("dgtsv", _gtsv, _water_columns, bytes_moved=one_pass),
    row("dgtsv-many-sides", _gtsv, _grid_lines, bytes_moved=one_pass),
    row(
        "solve_banded-stack",
        _solve_banded,
        lambda inputs: _banded_systems(inputs, inputs.count(10_000), 3, _LEVELS),
        **_ON_THE_HOST,
    ),
    row(
        "solve_banded-five",
        _solve_banded,
        lambda inputs: _banded_systems(inputs, 5, inputs.count(1_000_000)),
        **_ON_THE_HOST,
    ),
    row("solve_triangular", _solve_triangular, lambda inputs: _system(inputs, 4096)),
    row(
        "solve_triangular-many-sides", _solve_triangular, lambda inputs: _system(inputs, 4096, 4096)
    ),
    row(
        "lu_factor-lu_solve",
        _factor_and_solve,
        lambda inputs: [matrix[::-1].copy() for matrix in _system(inputs, 2048)],
    ),
    row("expm", _expm, _generator),
    row(
        "expm-stack",
        _expm,
        lambda inputs: [inputs.normal(inputs.count(10_000), 8, 8, dtype=np.float64)],
        **_ON_THE_HOST,
    ),
]
