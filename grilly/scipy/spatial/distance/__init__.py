"""Distances between the rows of matrices."""

from grilly.scipy import _fallback
from grilly.scipy.spatial.distance._pairs import cdist as cdist, pdist as pdist
from grilly.scipy.spatial.distance._squareform import squareform as squareform

__getattr__ = _fallback.twins.module_getattr("spatial.distance")
__dir__ = _fallback.twins.module_dir("spatial.distance")
