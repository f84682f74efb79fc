"""Checks against outside references: test suites and mpmath."""
