"""Functions of a window that moves over an array."""
