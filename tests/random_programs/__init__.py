"""Writes random NumPy programs, and runs them in several ways; see docs/testing.md."""
