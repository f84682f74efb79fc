"""SciPy's own tests, on `grilly.scipy`."""
