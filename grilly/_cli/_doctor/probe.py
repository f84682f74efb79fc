"""A child process of the doctor: starts Vulkan, and prints what it finds as a line of JSON."""

import json

from grilly._runtime import _device


def main() -> None:
    found = _device.survey()
    try:
        default = str(_device.default_device())
    except (RuntimeError, ValueError):
        default = None
    answer = {
        "adapters": [(x.name, x.kind, x.driver, x.missing) for x in found.adapters],
        "usable": {str(device): device.name for device in found.usable},
        "default": default,
        "error": found.error,
    }
    print("\n" + json.dumps(answer))


if __name__ == "__main__":
    main()
