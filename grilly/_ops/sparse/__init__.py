"""Primitives on the arrays of sparse matrices."""
