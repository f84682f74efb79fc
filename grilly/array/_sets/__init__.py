"""Set routines."""
