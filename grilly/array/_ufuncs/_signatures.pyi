# For type checkers alone: a ufunc whose number of operands is known.
from typing import Any, TypedDict, Unpack, type_check_only

from grilly.array._common._arguments import ArrayLike, DTypeLike
from grilly.array._ufuncs._ufunc import Result, ufunc

@type_check_only
class _Keywords(TypedDict, total=False):
    out: Any
    where: ArrayLike
    casting: str
    order: str | None
    dtype: DTypeLike | None
    subok: bool
    signature: Any

@type_check_only
class Unary(ufunc[Result]):
    def __call__(self, x: ArrayLike, /, *outputs: Any, **options: Unpack[_Keywords]) -> Result: ...

@type_check_only
class Binary(ufunc[Result]):
    def __call__(
        self, x1: ArrayLike, x2: ArrayLike, /, *outputs: Any, **options: Unpack[_Keywords]
    ) -> Result: ...
