"""What every layer above needs: devices, dtypes, views, settings, memory, statistics and `jit`."""
