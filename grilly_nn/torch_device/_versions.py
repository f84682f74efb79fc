"""Refuses a PyTorch that cannot take the device, before anything in it is changed."""

# PyTorch calls its hook for devices in Python experimental, so each release must be tried.
OLDEST, NEWEST = (2, 11), (2, 13)


def check() -> None:
    name = "grilly_nn.torch_device"
    remedy = "`pip install 'grilly[torch]'` installs one that works"
    try:
        import torch
    except ModuleNotFoundError as error:
        raise ImportError(f"{name} needs PyTorch; {remedy}") from error
    if torch.__name__ != "torch":
        raise ImportError(f"{name} needs PyTorch itself, but `torch` is {torch.__name__} here")
    if not OLDEST <= tuple(map(int, torch.__version__.split(".")[:2])) <= NEWEST:
        oldest, newest = (".".join(map(str, it)) for it in (OLDEST, NEWEST))
        raise ImportError(
            f"{name} works with PyTorch {oldest} to {newest}, not {torch.__version__}; {remedy}"
        )
    if (other := torch._C._get_privateuse1_backend_name()) != "privateuseone":
        raise ImportError(f"{name}: PyTorch takes one added device, and already has {other!r}")
