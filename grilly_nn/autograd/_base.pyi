from typing import Any, ClassVar

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor as Tensor

class TensorBase:
    _complete: ClassVar[type[Tensor]]
    array: xp.ndarray
    def __init_subclass__(cls, complete: bool = False, **options: Any) -> None: ...

def wrap(array: xp.ndarray) -> Tensor: ...
