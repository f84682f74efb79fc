"""What every algebra offers. A subclass supplies the arithmetic, on checked tensors."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import grilly.array as xp
import grilly_nn.vsa._sources as _sources
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor, get_default_dtype, namespace as ops
from grilly_nn.vsa._operands import Shape, positive, read, shape_from, unit, widened
from grilly_nn.vsa._search import distances, nearest
from grilly_nn.vsa._sources import Source


class Matches(NamedTuple):
    """For each query, the int64 rows of the most similar items and their similarities."""

    indices: Any
    similarities: Any


class Algebra:
    """The operations on one kind of hypervector. They are class methods, and none waits.

    All broadcast over leading axes. Given a tensor they return tensors, with gradients; given only
    arrays they return Grilly arrays. New vectors are tensors.
    """

    _vector_ndim: ClassVar[int] = 1
    _metric: ClassVar[str] = "dot"
    # The kinds of dtype that it takes and that it makes, in NumPy's letters; the former in words.
    _kinds: ClassVar[str] = "fVi"
    _made_kinds: ClassVar[str] = "fV"
    _described: ClassVar[str] = "real floats or signed integers"

    @classmethod
    def random(
        cls,
        *shape: Any,
        generator: Any = None,
        dtype: Any = None,
        device: Any = None,
        requires_grad: bool = False,
    ) -> Tensor:
        """Independent random vectors: `random(100, 1024)` gives 100 of dimension 1,024."""
        batch, extents = cls._split("random", shape_from(shape))
        made = cls._make(_sources.drawn(batch, generator, device), extents, cls._dtype(dtype))
        return made.requires_grad_(requires_grad)

    @classmethod
    def from_string(
        cls, text: str | Sequence[str], *shape: Any, dtype: Any = None, device: Any = None
    ) -> Tensor:
        """The vector for a string, or one for each of several, distributed as `random`'s are.

        It is the same in every process and on every device, apart from the rounding of floats.
        """
        extents = cls._extents("from_string", shape_from(shape))
        source = _sources.hashed(cls._name("from_string"), text, device)
        return cls._make(source, extents, cls._dtype(dtype))

    @classmethod
    def levels(
        cls, count: int, *shape: Any, generator: Any = None, dtype: Any = None, device: Any = None
    ) -> Tensor:
        """`count` vectors that change evenly from one random vector to another."""
        count = positive(cls._name("levels"), "count", count)
        extents = cls._extents("levels", shape_from(shape))
        ends = cls.random(2, *extents, generator=generator, dtype=dtype, device=device).array
        thresholds = _sources.uniform(_sources.drawn((), generator, device)(extents[0]), xp.float32)
        steps = xp.arange(count, dtype=xp.float32, device=ends.device)[:, None]
        return Tensor(cls._choose(thresholds * max(count - 1, 1) < steps, ends[1], ends[0]))

    @classmethod
    def bind(cls, a: Any, b: Any) -> Any:
        """A vector that stands for the pair and resembles neither."""
        operands, back = cls._read("bind", a, b)
        return back(cls._bind(*operands))

    @classmethod
    def unbind(cls, composite: Any, key: Any) -> Any:
        """The `a` of `composite = bind(a, key)`."""
        operands, back = cls._read("unbind", composite, key)
        return back(cls._unbind(*operands))

    @classmethod
    def bundle(cls, vectors: Any, normalize: bool = True) -> Any:
        """A vector that resembles each of a list, or of a stack (..., n, D).

        With `normalize=False` it is their plain sum.
        """
        axis = -1 - cls._vector_ndim
        if isinstance(vectors, list | tuple):
            if not vectors:
                raise ValueError(f"{cls._name('bundle')}: the list of vectors is empty")
            parts, back = cls._read("bundle", *vectors)
            stack = ops.stack(ops.broadcast_arrays(*parts), axis=axis)
        else:
            (stack,), back = cls._read("bundle", vectors)
            if stack.ndim < -axis:
                raise ValueError(
                    f"{cls._name('bundle')}: needs a list or a stack of vectors,"
                    f" not one of shape {stack.shape}"
                )
        return back(cls._bundle(stack, normalize))

    @classmethod
    def permute(cls, x: Any, shifts: int = 1) -> Any:
        """Each vector rotated by `shifts` components. A negative number undoes it."""
        (x,), back = cls._read("permute", x)
        return back(cls._permute(x, operator.index(shifts)))

    @classmethod
    def similarity(cls, a: Any, b: Any) -> Any:
        """One number for each pair of vectors, which is 1 for a random vector and itself."""
        (a, b), back = cls._read("similarity", a, b)
        return back(cls._similarity(cls._flat(a), cls._flat(b), a.shape))

    @classmethod
    def pairwise_similarity(cls, queries: Any, items: Any) -> Any:
        """The similarities (..., N) of each query to each of N items."""
        (queries, items), back = cls._read_items("pairwise_similarity", queries, items)
        found = distances(cls._flat(queries), cls._flat(items), cls._metric)
        return back(cls._from_distances(found, items.shape))

    @classmethod
    def search(cls, queries: Any, items: Any, k: int = 1) -> Matches:
        """The indices and similarities (..., k) of the items most like each query, best first."""
        (queries, items), back = cls._read_items("search", queries, items)
        indices, found = nearest(cls._flat(queries), cls._flat(items), k, cls._metric)
        return Matches(back(indices), back(cls._from_distances(found, items.shape)))

    @classmethod
    def _name(cls, method: str) -> str:
        """For messages. A name that has a class already stays."""
        return method if method[0].isupper() else f"{cls.__name__}.{method}"

    @classmethod
    def _split(cls, method: str, shape: Shape) -> tuple[Shape, Shape]:
        """The leading axes, and those of a vector."""
        batch, extents = shape[: -cls._vector_ndim], shape[-cls._vector_ndim :]
        if len(extents) < cls._vector_ndim or min(extents) < 1:
            ending = "a dimension" if cls._vector_ndim == 1 else "a block count and a block length"
            raise ValueError(
                f"{cls._name(method)}: the shape must end in {ending} of at least 1, not be {shape}"
            )
        return batch, extents

    @classmethod
    def _extents(cls, method: str, shape: Shape) -> Shape:
        batch, extents = cls._split(method, shape)
        if batch:
            raise ValueError(f"{cls._name(method)}: {shape} is not the shape of one vector")
        return extents

    @classmethod
    def _dtype(cls, given: Any) -> Any:
        dtype = xp.result_type(cls._default_dtype() if given is None else given)
        if dtype.kind not in cls._made_kinds or not cls._takes(dtype):
            raise TypeError(f"{cls.__name__} cannot make vectors of {dtype}")
        return dtype

    @classmethod
    def _takes(cls, dtype: Any) -> bool:
        return dtype.kind in cls._kinds

    @classmethod
    def _read(cls, method: str, *given: Any) -> tuple[list[Tensor], Callable[[Tensor], Any]]:
        operands, back = read(*given)
        for x in operands:
            if not cls._takes(x.dtype):
                raise TypeError(f"{cls._name(method)}: needs {cls._described}, not {x.dtype}")
        if len({cls._split(method, x.shape)[1] for x in operands}) > 1:
            shapes = " and ".join(dict.fromkeys(str(x.shape) for x in operands))
            raise ValueError(f"{cls._name(method)}: the vectors differ in size, {shapes}")
        return operands, back

    @classmethod
    def _read_items(
        cls, method: str, queries: Any, items: Any
    ) -> tuple[list[Tensor], Callable[[Tensor], Any]]:
        operands, back = cls._read(method, queries, items)
        if operands[1].ndim != cls._vector_ndim + 1:
            raise ValueError(
                f"{cls._name(method)}: the items must have one leading axis,"
                f" not the shape {operands[1].shape}"
            )
        return operands, back

    @staticmethod
    def _default_dtype() -> Any:
        return get_default_dtype()

    @classmethod
    def _make(cls, source: Source, extents: Shape, dtype: Any) -> Tensor:
        raise NotImplementedError

    @staticmethod
    def _choose(takes_first: xp.ndarray, first: xp.ndarray, second: xp.ndarray) -> xp.ndarray:
        """For each row of truth values, a vector with each component from one of the two."""
        return xp.where(takes_first, first, second)

    @staticmethod
    def _bind(a: Tensor, b: Tensor) -> Tensor:
        return a * b

    @staticmethod
    def _unbind(composite: Tensor, key: Tensor) -> Tensor:
        return composite * key

    @staticmethod
    def _normalize(total: Tensor) -> Tensor:
        raise NotImplementedError

    @classmethod
    def _bundle(cls, stack: Tensor, normalize: bool) -> Any:
        axis = -1 - cls._vector_ndim
        if not normalize:
            return ops.sum(stack, axis=axis)
        result = cls._normalize(ops.sum(widened(stack), axis=axis))
        return as_tensor(result, stack.dtype) if stack.dtype.kind in cls._made_kinds else result

    @classmethod
    def _permute(cls, x: Tensor, shifts: int) -> Any:
        return ops.roll(x, shifts, axis=-cls._vector_ndim)

    @staticmethod
    def _flat(x: Tensor) -> Tensor:
        """The vectors as `distances` takes them."""
        return x

    @classmethod
    def _similarity(cls, a: Tensor, b: Tensor, shape: Shape) -> Any:
        """For flat vectors. `shape` ends in that of a vector as it was given."""
        a, b = widened(a), widened(b)
        if cls._metric == "cosine":
            return ops.sum(unit(a) * unit(b), axis=-1)
        return ops.sum(a * b, axis=-1) / shape[-cls._vector_ndim]

    @classmethod
    def _from_distances(cls, found: Tensor, shape: Shape) -> Tensor:
        return 1 - found if cls._metric == "cosine" else found / -shape[-cls._vector_ndim]


def checked_algebra(name: str, given: Any) -> type[Algebra]:
    if not isinstance(given, type) or not issubclass(given, Algebra):
        raise TypeError(f"{name}: ops must be a class such as BinaryOps, not {given!r}")
    return given
