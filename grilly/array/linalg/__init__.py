"""The standard's linear algebra extension."""

from grilly.array.linalg._operands import *  # noqa: F403
