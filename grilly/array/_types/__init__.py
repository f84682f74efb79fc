"""Data type routines and constants."""
