"""NumPy's installed tests on grilly.array; see docs/numpy-tests.md."""
