"""Factorisations and linear systems."""

from typing import Any

import grilly.array as xp
import grilly_nn as nn
from grilly_nn.torch_device._table.defining import define, defines, on_tensors

_OF_LINALG = "cholesky_ex inv_ex lu lu_factor_ex lu_solve matrix_exp solve_triangular"


@defines("_linalg_svd")
def _svd(x: Any, full_matrices: bool, with_vectors: bool, driver: Any = None) -> Any:
    if with_vectors:
        return tuple(xp.linalg.svd(x, full_matrices=full_matrices))
    return xp.empty(0, dtype=x.dtype), xp.linalg.svdvals(x), xp.empty(0, dtype=x.dtype)


@defines("_linalg_eigh")
def _eigh(x: Any, triangle: str, with_vectors: bool) -> Any:
    if with_vectors:
        return tuple(xp.linalg.eigh(x, triangle))
    return xp.linalg.eigvalsh(x, triangle), xp.empty(0, dtype=x.dtype)


@defines("linalg_qr")
def _qr(x: Any, mode: Any) -> Any:
    result = xp.linalg.qr(x, mode)
    return (xp.empty(0, dtype=x.dtype), result) if mode == "r" else tuple(result)


@defines("_linalg_solve_ex")
def _solve(a: Any, b: Any, **options: bool) -> Any:
    result, info = on_tensors(nn.linalg.solve_ex)(a, b, **options)
    return result, *on_tensors(nn.linalg.lu_factor_ex)(a)[:2], info


for _name in _OF_LINALG.split():
    define(f"linalg_{_name}", on_tensors(getattr(nn.linalg, _name)))
for _name in ("cholesky", "cholesky_inverse", "cholesky_solve", "lu_unpack"):
    define(_name, on_tensors(getattr(nn, _name)))
