"""Programs that run unchanged on NumPy and on Grilly. Start with ``python -m examples.demo``."""
