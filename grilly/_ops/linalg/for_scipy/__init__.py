"""The primitives of `grilly.scipy.linalg`, whose host forms call SciPy.

The arrays of a call have one of LAPACK's four dtypes, and the same batch axes.
"""
