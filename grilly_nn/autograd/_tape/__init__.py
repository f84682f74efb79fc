"""Differentiates code that computes with bare arrays, by listening to its primitives and writes.

A tensor's graph follows values. A tape follows memory, so views and writes need no rules: the
gradient of a view is the same view of its memory's gradient.
"""
