"""Lets NumPy's objects, which libraries and pickles hand to a program, pass for ours."""

from typing import Any

import numpy as np


class StandsForNumpys(type):
    """Of a class that has the name of its base in `numpy.random`. Subclasses are as any others."""

    def __instancecheck__(cls, instance: Any) -> bool:
        if cls.__module__ == "grilly.array.random":
            return isinstance(instance, getattr(np.random, cls.__name__))
        return super().__instancecheck__(instance)
