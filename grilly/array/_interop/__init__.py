"""Protocols that other libraries use, and the names that NumPy serves on the host."""
