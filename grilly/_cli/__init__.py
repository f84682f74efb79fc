"""The `grilly` command: `info`, `doctor`, `run` and `tune`."""
