"""`LinearOperator`, and the operators that its algebra makes."""

import copy
import functools
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
from scipy.sparse import issparse
from scipy.sparse.linalg import LinearOperator as SciPysOperator

import grilly.array as xp
from grilly._native import Array
from grilly._runtime._dtypes import is_supported
from grilly._runtime._warnings import warn
from grilly.array._common._on_host import is_numpys_own, mapped
from grilly.scipy._conjugating import conjugated
from grilly.scipy._on_host import lifted, lowered

_DEPRECATES_COLUMNS = np.lib.NumpyVersion(scipy.__version__) >= "1.18.0"


def _is_numpys(x: Any) -> bool:
    return type(x) is not Array and isinstance(x, np.ndarray)


def _is_number(x: Any) -> bool:
    return isinstance(x, numbers.Number | np.generic) or (type(x) is Array and x.ndim == 0)


def _array(x: Any) -> Any:
    return x if type(x) is Array or is_numpys_own(x) else xp.asarray(x)


def _operand(x: Any) -> Any:
    return x if issparse(x) else _array(x)


def _as_given(result: Any, x: Any) -> Any:
    """NumPy's array for NumPy's, which is what SciPy's own functions go on with."""
    if not _is_numpys(x) or issparse(result):
        return _operand(result)
    data = xp.asnumpy(result)
    return data.view(np.matrix) if isinstance(x, np.matrix) else data


def _swapped(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (*shape[:-2], shape[-1], shape[-2])


def _transposed(x: Any) -> Any:
    return x.T if x.ndim <= 2 else x.transpose((*range(x.ndim - 2), x.ndim - 1, x.ndim - 2))


class LinearOperator(SciPysOperator):  # type: ignore[misc]
    """A matrix that is known by its products, which get Grilly arrays.

    Give it `shape` and `matvec`, and optionally `rmatvec`, `matmat`, `dtype` and `rmatmat`; or
    subclass it. It is one of SciPy's operators too, and answers a NumPy array with a NumPy array.

    >>> (2 * LinearOperator((3, 3), xp.cumsum) @ xp.ones(3)).tolist()
    [2.0, 4.0, 6.0]
    """

    __module__ = "grilly.scipy.sparse.linalg"

    shape: tuple[int, ...]
    dtype: Any
    # Whether a product runs none of the user's code, so that nobody sees how many are made.
    _is_of_matrices = False

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        made = object.__new__(_FromFunctions if cls is LinearOperator else cls)
        if not (made._overrides("_matvec") or made._overrides("_matmat")):
            message = "A LinearOperator subclass should implement at least one of"
            warn(f"{message} _matvec and _matmat", RuntimeWarning)
        return made

    def __init__(self, dtype: Any, shape: Any, xp: Any = None) -> None:
        super().__init__(dtype, tuple(int(it) if type(it) is Array else it for it in shape))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_xp"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        SciPysOperator.__init__(self, state["dtype"], state["shape"])
        self.__dict__.update(state)

    def _overrides(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(LinearOperator, name)

    def _for_solving(self, dtype: Any) -> Any:
        """The same operator, with its matrices in the quickest form for vectors of that dtype."""
        return self

    def _init_dtype(self) -> None:
        if self.dtype is None:
            try:
                self.dtype = self.matvec(xp.zeros(self.shape[-1], dtype=np.int8)).dtype
            except (OverflowError, TypeError):
                self.dtype = np.dtype(int)

    def _matvec(self, x: Any) -> Any:
        return _operand(self._matmat(x[..., None]))[..., 0]

    def _matmat(self, X: Any) -> Any:
        return xp.stack([self.matvec(X[..., at]) for at in range(X.shape[-1])], axis=-1)

    def _rmatvec(self, x: Any) -> Any:
        if self._overrides("_adjoint"):
            return self.H.matvec(x)
        if self._overrides("_rmatmat"):
            return _operand(self._rmatmat(x[..., None]))[..., 0]
        raise NotImplementedError("rmatvec is not defined")

    def _rmatmat(self, X: Any) -> Any:
        if self._overrides("_adjoint"):
            return self.H.matmat(X)
        return xp.stack([self.rmatvec(X[..., at]) for at in range(X.shape[-1])], axis=-1)

    def _adjoint(self) -> "LinearOperator":
        return _Adjoint(self)

    def _transpose(self) -> "LinearOperator":
        return _Transposed(self)

    def _on_vector(self, name: str, given: Any, rows: int, columns: int) -> Any:
        x = _array(given)
        is_column = x.shape == (columns, 1)
        if not is_column and x.shape[-1:] != (columns,):
            raise ValueError(
                f"{name}: Dimension mismatch: an operator of shape {self.shape} takes no {x.shape}"
            )
        if is_column and _DEPRECATES_COLUMNS and not isinstance(given, np.matrix):
            advice = f"is deprecated in SciPy 1.18; call `{name[:-3]}mat`"
            warn(f"Calling `{name}` on 'column vectors' {advice}", FutureWarning)
        x = x[:, 0] if is_column else x
        shape: tuple[int, ...] = (rows, 1) if is_column else (rows,)
        if x.ndim > 1 or len(self.shape) > 2:
            shape = np.broadcast_shapes(tuple(self.shape[:-2]), x.shape[:-1]) + shape
        result = _array(getattr(self, f"_{name}")(x))
        return _as_given(result if result.shape == shape else result.reshape(shape), given)

    def _on_matrix(self, name: str, given: Any, columns: int) -> Any:
        X = _operand(given)
        if X.ndim < 2:
            raise ValueError(f"{name}: Expected at least 2-d input, not {X.ndim}-d")
        if X.shape[-2] != columns:
            raise ValueError(f"{name}: Dimension mismatch: {self.shape} and {X.shape}")
        try:
            return _as_given(getattr(self, f"_{name}")(X), given)
        except Exception as error:
            if not issparse(X):
                raise
            advice = "Try wrapping the matrix with `aslinearoperator` first."
            raise TypeError(f"{name}: this operator takes no sparse matrix. {advice}") from error

    def matvec(self, x: Any) -> Any:
        """The product with a vector, or with each of a stack."""
        return self._on_vector("matvec", x, self.shape[-2], self.shape[-1])

    def rmatvec(self, x: Any) -> Any:
        """As `matvec`, for the adjoint."""
        return self._on_vector("rmatvec", x, self.shape[-1], self.shape[-2])

    def matmat(self, X: Any) -> Any:
        """The product with a matrix, or with each of a stack."""
        return self._on_matrix("matmat", X, self.shape[-1])

    def rmatmat(self, X: Any) -> Any:
        """As `matmat`, for the adjoint."""
        return self._on_matrix("rmatmat", X, self.shape[-2])

    def dot(self, x: Any) -> Any:
        """The product with an operator, a number, a vector or a matrix on the right."""
        if isinstance(x, SciPysOperator):
            return _Product(self, aslinearoperator(x))
        if _is_number(x):
            return _Scaled(self, x)
        x = x if _is_numpys(x) else _operand(x)
        if x.shape != (self.shape[-1],) and x.shape[-2:-1] != (self.shape[-1],):
            raise ValueError(f"dot: Dimension mismatch: {self.shape} @ {x.shape}")
        return self.matvec(x) if x.ndim == 1 else self.matmat(x)

    def rdot(self, x: Any) -> Any:
        """As `dot`, with `x` on the left."""
        if isinstance(x, SciPysOperator):
            return _Product(aslinearoperator(x), self)
        if _is_number(x):
            return _Scaled(self, x)
        x = x if _is_numpys(x) else _operand(x)
        if x.shape[-1:] != (self.shape[-2],):
            raise ValueError(f"rdot: Dimension mismatch: {x.shape} @ {self.shape}")
        return _transposed(self.T.dot(_transposed(x))) if x.ndim > 1 else self.T.matvec(x)

    def __rmul__(self, x: Any) -> Any:
        return self.rdot(x)

    def __matmul__(self, x: Any) -> Any:
        return self * _no_number(x)

    def __rmatmul__(self, x: Any) -> Any:
        return self.__rmul__(_no_number(x))

    def __truediv__(self, x: Any) -> "LinearOperator":
        if not _is_number(x):
            raise ValueError("Can only divide a linear operator by a scalar.")
        return _Scaled(self, 1.0 / x)

    def __pow__(self, p: Any) -> Any:
        return _Power(self, p) if _is_number(p) else NotImplemented

    def __add__(self, x: Any) -> Any:
        return _Sum(self, aslinearoperator(x)) if isinstance(x, SciPysOperator) else NotImplemented

    def __neg__(self) -> "LinearOperator":
        return _Scaled(self, -1)


def _no_number(x: Any) -> Any:
    if _is_number(x):
        raise ValueError("matmul: scalar operands are not allowed; use '*'")
    return x


class _FromFunctions(LinearOperator):
    def __init__(
        self,
        shape: Any,
        matvec: Any,
        rmatvec: Any = None,
        matmat: Any = None,
        dtype: Any = None,
        rmatmat: Any = None,
        xp: Any = None,
    ) -> None:
        super().__init__(dtype, shape)
        self.args = ()
        self._forward, self._backward = mapped(lifted, ((matvec, matmat), (rmatvec, rmatmat)))
        self._init_dtype()

    def _matvec(self, x: Any) -> Any:
        return _given(self._forward[0], "matvec")(x)

    def _rmatvec(self, x: Any) -> Any:
        return _given(self._backward[0], "rmatvec")(x)

    def _matmat(self, X: Any) -> Any:
        return super()._matmat(X) if self._forward[1] is None else self._forward[1](X)

    def _rmatmat(self, X: Any) -> Any:
        return super()._rmatmat(X) if self._backward[1] is None else self._backward[1](X)


def _given(function: Any, name: str) -> Any:
    if function is None:
        raise NotImplementedError(f"{name} is not defined")
    return function


class Derived(LinearOperator):
    """`_apply` gets the name of one of the four products, and its operand."""

    args: tuple[Any, ...]
    _apply: Callable[[str, Any], Any]

    def __init__(self, shape: Any, *args: Any) -> None:
        operators = [it for it in args if isinstance(it, LinearOperator)]
        dtypes = [np.dtype(it.dtype) for it in operators]
        super().__init__(np.result_type(*dtypes) if dtypes else args[0].dtype, shape)
        self.args = args
        self._is_of_matrices = bool(operators) and all(it._is_of_matrices for it in operators)

    def _for_solving(self, dtype: Any) -> Any:
        made = copy.copy(self)
        made.args = tuple(
            it._for_solving(dtype) if isinstance(it, LinearOperator) else it for it in self.args
        )
        return made

    def _matvec(self, x: Any) -> Any:
        return self._apply("matvec", x)

    def _rmatvec(self, x: Any) -> Any:
        return self._apply("rmatvec", x)

    def _matmat(self, X: Any) -> Any:
        return self._apply("matmat", X)

    def _rmatmat(self, X: Any) -> Any:
        return self._apply("rmatmat", X)


def _is_adjoint(name: str) -> bool:
    return name.startswith("r")


class _Adjoint(Derived):
    def __init__(self, A: LinearOperator) -> None:
        super().__init__(_swapped(A.shape), A)
        self.A, self.dtype = A, A.dtype

    def _apply(self, name: str, x: Any) -> Any:
        return getattr(self.args[0], name[1:] if _is_adjoint(name) else f"r{name}")(x)


class _Transposed(_Adjoint):
    def _apply(self, name: str, x: Any) -> Any:
        return conjugated(super()._apply(name, conjugated(x)))


class _Sum(Derived):
    def __init__(self, A: LinearOperator, B: LinearOperator) -> None:
        if tuple(A.shape[-2:]) != tuple(B.shape[-2:]):
            raise ValueError(f"cannot add {A} and {B}: shape mismatch")
        super().__init__(np.broadcast_shapes(A.shape, B.shape), A, B)

    def _apply(self, name: str, x: Any) -> Any:
        return getattr(self.args[0], name)(x) + getattr(self.args[1], name)(x)


class _Product(Derived):
    def __init__(self, A: LinearOperator, B: LinearOperator) -> None:
        if A.shape[-1] != B.shape[-2]:
            raise ValueError(f"cannot multiply {A} and {B}: shape mismatch")
        batch = np.broadcast_shapes(A.shape[:-2], B.shape[:-2])
        super().__init__((*batch, A.shape[-2], B.shape[-1]), A, B)

    def _apply(self, name: str, x: Any) -> Any:
        for factor in self.args if _is_adjoint(name) else self.args[::-1]:
            x = getattr(factor, name)(x)
        return x


class _Scaled(Derived):
    def __init__(self, A: LinearOperator, alpha: Any) -> None:
        alpha = xp.asnumpy(alpha)[()] if type(alpha) is Array else alpha
        if isinstance(A, _Scaled):
            A, alpha = A.args[0], alpha * A.args[1]
        super().__init__(A.shape, A, alpha)
        self.dtype = np.result_type(self.dtype, alpha)

    def _apply(self, name: str, x: Any) -> Any:
        A, alpha = self.args
        return (alpha.conjugate() if _is_adjoint(name) else alpha) * getattr(A, name)(x)


class _Power(Derived):
    def __init__(self, A: LinearOperator, p: Any) -> None:
        if A.shape[-2] != A.shape[-1]:
            raise ValueError(f"only a square operator has powers, and not {A}")
        if p < 0 or p != int(p):
            raise ValueError(f"the power must be an integer that is not negative, unlike {p}")
        super().__init__(A.shape, A, int(p))

    def _apply(self, name: str, x: Any) -> Any:
        x = x.copy()
        for _ in range(self.args[1]):
            x = getattr(self.args[0], name)(x)
        return x


class Foreign(Derived):
    """One of SciPy's own operators, which gets NumPy's arrays unless it was made for ours."""

    def __init__(self, theirs: Any) -> None:
        super().__init__(theirs.shape, theirs)

    def _apply(self, name: str, x: Any) -> Any:
        theirs = self.args[0]
        if getattr(theirs, "_xp", None) is xp:
            return getattr(theirs, name)(x)
        if type(x) is not Array:
            return lifted(getattr(theirs, name)(lowered(x)))
        result = getattr(theirs, name)(xp.asnumpy(x))
        return result if is_numpys_own(result) else xp.asarray(result, device=x.device)


class Matrix(Derived):
    """A dense or sparse matrix of ours, `A`."""

    def __init__(self, A: Any) -> None:
        super().__init__(A.shape, A)
        self.A, self._is_of_matrices = A, True

    @functools.cached_property
    def _adjoint_matrix(self) -> Any:
        A = conjugated(_transposed(self.A))
        return A.tocsr() if issparse(A) and A.ndim == 2 else A

    def _for_solving(self, dtype: Any) -> Any:
        if issparse(self.A):
            return Matrix(self.A.tocsr())
        fits = np.can_cast(self.dtype, dtype)
        return Matrix(self.A.astype(dtype, copy=False)) if fits else self

    def _apply(self, name: str, x: Any) -> Any:
        A = self._adjoint_matrix if _is_adjoint(name) else self.A
        if name.endswith("vec") and x.ndim > 1:
            return self._apply(f"{name[:-3]}mat", x[..., None])[..., 0]
        # Of the sparse formats, only COO takes a stack.
        return (A.tocoo() if x.ndim > 2 and issparse(A) else A) @ x

    def _adjoint(self) -> LinearOperator:
        return Matrix(self._adjoint_matrix)


def aslinearoperator(A: Any) -> Any:
    """An operator for a dense or sparse matrix, or for an object with `shape` and `matvec`.

    A matrix of NumPy's or SciPy's is copied to the default device.
    """
    if isinstance(A, SciPysOperator):
        return A if isinstance(A, LinearOperator) else Foreign(A)
    if is_numpys_own(A) or (issparse(A) and not is_supported(A.dtype)):
        return Foreign(scipy.sparse.linalg.aslinearoperator(A))
    if issparse(A):
        return Matrix(lifted(A.tocsr() if A.format in ("lil", "dok") else A))
    if type(A) is Array or isinstance(A, np.ndarray):
        A = xp.asarray(A)
        return Matrix(A if A.ndim >= 2 else A.reshape(1, -1))
    if hasattr(A, "shape") and hasattr(A, "matvec"):
        others = {name: getattr(A, name, None) for name in ("rmatvec", "rmatmat", "dtype")}
        return _FromFunctions(A.shape, A.matvec, **others)
    raise TypeError(f"aslinearoperator: type not understood: {type(A).__name__}")
