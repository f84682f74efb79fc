"""The fields of a tensor, below the code that its methods are made of.

`Tensor.sum` records a node, and a node's rule calls `Tensor.sum`. So that imports still point one
way, the graph and the functions know only this class, and `grilly_nn.Tensor` inherits from it. As
`pathlib.Path` gives its platform's subclass, calling this one gives that. Every instance thus has
all the methods, which `_base.pyi` tells type checkers.
"""


class TensorBase:
    __slots__ = (
        "__dict__",
        "__weakref__",
        "_edge",
        "_grad",
        "_is_source",
        "_version",
        "_view",
        "array",
    )

    def __init_subclass__(cls, complete=False, **options):
        super().__init_subclass__(**options)
        if complete:
            TensorBase._complete = cls

    def __new__(cls, *args, **options):
        return _allocate(cls._complete if cls is TensorBase else cls)


Tensor = TensorBase
_allocate = object.__new__


def wrap(array):
    """`Tensor(array)` without its checks, for the paths that every operation takes."""
    made = _allocate(TensorBase._complete)
    made.array = array
    made._version = [0]
    made._edge = made._grad = made._view = None
    made._is_source = False
    return made
