"""Chooses and specialises a shader for a call. Callers have checked the arguments."""
