"""Draws that give NumPy's numbers.

A *form* stands in for one of NumPy's methods, with a `Call` as its first argument. It composes the
result from samples that shaders can draw, or gives NotImplemented to leave the call to NumPy.
"""
