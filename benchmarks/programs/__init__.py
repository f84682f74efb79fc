"""Other people's NumPy programs, from checkouts, on Grilly beside CuPy and NumPy."""
