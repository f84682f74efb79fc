"""PyTorch's names for the dtypes, its default dtype and its promotion."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

import grilly.array as xp
from grilly.array import fused

DType: TypeAlias = np.dtype[Any]

# NumPy's letters for the kinds of dtype. It calls bfloat16 void.
FLOATING = "fV"
INEXACT = "fVc"
_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "V": 2, "c": 3}


if TYPE_CHECKING:

    class dtype(np.dtype[Any]):  # type: ignore[misc]
        dtype: DType
        is_floating_point: bool
        is_complex: bool
        is_signed: bool

else:

    class dtype(type):
        """The type of a tensor's elements: NumPy's dtype, with PyTorch's attributes.

        NumPy takes one wherever it takes a dtype. Each is a class, since the cache of plans
        knows a class by its identity.

        >>> nn.ones(1).dtype.is_floating_point, nn.int8 == np.int8, np.zeros(1, nn.half).dtype
        (True, True, dtype('float16'))
        """

        __module__ = "grilly_nn"
        __class__ = property(lambda self: self.dtype.__class__)

        def __new__(cls, given):
            return described(given)

        def __init__(self, given):
            pass

        def __call__(self, *args, **options):
            raise TypeError(f"{self} is a dtype; write tensor(data, dtype=...)")

        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(self.dtype, name)

        def __eq__(self, other):
            if type(other) is dtype:
                return self is other
            # To NumPy, None means float64.
            return other is not None and self.dtype == other

        def __hash__(self):
            return hash(self.dtype)

        def __repr__(self):
            return repr(self.dtype)

        def __str__(self):
            return self.name


def _describe(numpys: DType) -> Any:
    attributes = {
        "__module__": "grilly_nn",
        "__doc__": f"The dtype {numpys}.",
        "dtype": numpys,
        "is_floating_point": numpys.kind in FLOATING,
        "is_complex": numpys.kind == "c",
        "is_signed": numpys.kind not in "bu",
        **{name: getattr(numpys, name) for name in ("itemsize", "kind", "name")},
    }
    return type.__new__(dtype, numpys.name, (), attributes)


_NAMES = """
    bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64
    complex64 complex128
"""
DESCRIBED: dict[DType, dtype] = {
    numpys: _describe(numpys) for numpys in map(xp.result_type, _NAMES.split())
}


def as_dtype(given: Any) -> DType:
    """NumPy's dtype object that `given` names."""
    return given.dtype if type(given) is dtype else xp.result_type(given)


def described(given: Any) -> dtype:
    """The dtype that `given` names, as users see it."""
    return DESCRIBED[as_dtype(given)]


bool_ = as_dtype(xp.bool)
int32 = as_dtype(xp.int32)
int64 = as_dtype(xp.int64)
float16 = as_dtype(xp.float16)
bfloat16 = as_dtype(xp.bfloat16)
float32 = as_dtype(xp.float32)
float64 = as_dtype(xp.float64)
complex64 = as_dtype(xp.complex64)
complex128 = as_dtype(xp.complex128)
HALVES = (float16, bfloat16)

_default = float32


def get_default_dtype() -> dtype:
    """The dtype of tensors made from Python floats: float32, until `set_default_dtype`."""
    return DESCRIBED[_default]


fused.declare_setting("the default dtype", get_default_dtype)


def set_default_dtype(dtype: Any) -> None:
    """Chooses the dtype of new floating tensors and parameters."""
    global _default
    dtype = as_dtype(dtype)
    if dtype.kind not in FLOATING:
        raise TypeError(f"set_default_dtype: {dtype} is not a real floating dtype")
    _default = dtype


def complex_of(dtype: DType) -> DType:
    return complex128 if dtype == float64 else complex64


def scalar_dtype(value: complex) -> DType:
    """The dtype of a tensor made from this Python scalar."""
    if isinstance(value, int):
        return bool_ if isinstance(value, bool) else int64
    return _default if isinstance(value, float) else complex_of(_default)


def rank_of(dtype: DType) -> int:
    """Booleans, integers, floats and complex numbers, in that order."""
    return _RANKS[dtype.kind]


def promote_types(type1: Any, type2: Any) -> dtype:
    """The dtype of an operation on two tensors. An integer never widens a float."""
    return DESCRIBED[promotion(type1, type2)]


def promotion(type1: Any, type2: Any) -> DType:
    low, high = sorted((as_dtype(type1), as_dtype(type2)), key=rank_of)
    return high if rank_of(low) < 2 <= rank_of(high) else xp.result_type(low, high)


def common_dtype(operands: Iterable[Any]) -> DType:
    """For arrays and Python scalars. Scalars and 0-d arrays count only for their kind."""
    tiers: dict[int, DType] = {}
    for operand in operands:
        if type(operand) is xp.ndarray:
            tier, dtype = int(operand.ndim == 0), operand.dtype
        else:
            tier, dtype = 2, scalar_dtype(operand)
        known = tiers.setdefault(tier, dtype)
        if known is not dtype:
            tiers[tier] = promotion(known, dtype)
    result, *weaker = (tiers[tier] for tier in sorted(tiers))
    for dtype in weaker:
        if rank_of(dtype) > rank_of(result):
            result = complex_of(result) if result.kind in FLOATING else dtype
    return result
