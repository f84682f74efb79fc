"""Recursive filters and polyphase resampling. They need SciPy."""
