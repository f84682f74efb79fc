"""Which tests `--quick` runs."""

import zlib
from collections import defaultdict

# Nearly all of a test's time on a software driver goes into compiling its shaders.
IN_SHADERS = 2
ON_HOST = 20


def _in_scattered_order(item):
    """Stays the same when other tests are added."""
    return zlib.crc32(item.name.encode())


def quick_sample(items):
    """A few tests of each file, and more of those that run on `cpu`."""
    groups = defaultdict(list)
    for item in items:
        # The large tests repeat the families at greater sizes.
        if not item.get_closest_marker("slow") and item.path.parent.name != "large":
            mode = getattr(item, "callspec", None) and item.callspec.params.get("mode")
            if mode in (None, "cpu", "fused"):
                groups[item.path, mode == "cpu"].append(item)
    return {
        item
        for (_, on_host), group in groups.items()
        for item in sorted(group, key=_in_scattered_order)[: ON_HOST if on_host else IN_SHADERS]
    }
