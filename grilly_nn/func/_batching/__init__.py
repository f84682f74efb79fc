"""Runs a function of one sample on a whole batch, by listening to its primitives and writes.

The function runs on the first sample. Each memory that depends on it has a *twin*, with a row for
every sample, and each step is repeated on the twins. The twin of a view is the same view of the
twin, so views need no rules.
"""
