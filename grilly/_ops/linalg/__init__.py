"""Factorisations of non-empty stacks of matrices, shaped (batch, rows, columns)."""
