"""Constants, and the types of arrays and dtypes."""

import math

from numpy import False_, True_, dtype, euler_gamma

from grilly._native import Array as ndarray

__all__ = ["False_", "True_", "dtype", "e", "euler_gamma", "inf", "nan", "ndarray", "newaxis", "pi"]

e = math.e
inf = math.inf
nan = math.nan
newaxis = None
pi = math.pi
