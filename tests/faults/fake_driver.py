"""Comes between Grilly and the Vulkan loader, so that a test can change what the driver does.

A child process calls `intercept` before its first use of a device. Linux only.
"""

import ctypes
import subprocess
from pathlib import Path

import grilly
from grilly._runtime import _device
from support import run_python

OUT_OF_HOST_MEMORY, OUT_OF_DEVICE_MEMORY, DEVICE_LOST, UNKNOWN = -1, -2, -4, -13

# The functions that we call and that can fail. Each takes at most eight integers or pointers.
FALLIBLE = [
    "vkAllocateCommandBuffers",
    "vkAllocateMemory",
    "vkBeginCommandBuffer",
    "vkBindBufferMemory",
    "vkCreateBuffer",
    "vkCreateCommandPool",
    "vkCreateComputePipelines",
    "vkCreateDevice",
    "vkCreateInstance",
    "vkCreatePipelineCache",
    "vkCreatePipelineLayout",
    "vkCreateQueryPool",
    "vkCreateSemaphore",
    "vkCreateShaderModule",
    "vkEndCommandBuffer",
    "vkEnumerateDeviceExtensionProperties",
    "vkEnumerateInstanceExtensionProperties",
    "vkEnumeratePhysicalDevices",
    "vkFlushMappedMemoryRanges",
    "vkGetPipelineCacheData",
    "vkGetQueryPoolResults",
    "vkGetSemaphoreCounterValue",
    "vkInvalidateMappedMemoryRanges",
    "vkMapMemory",
    "vkQueueSubmit",
    "vkResetCommandPool",
    "vkWaitSemaphores",
]

_Call = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_uint64] * 8)
_Find = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_Resolve = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_char_p)
_kept = []


def run_with_fake_driver(folder, module, call, **variables):
    """Runs `module.call` in a new process, in which `intercept` works."""
    here, shim = Path(__file__).parent, folder / "shim.so"
    options = ["-shared", "-fPIC", "-Wl,-soname,libvulkan.so.1", "-Wl,-Bsymbolic"]
    subprocess.run(["c++", *options, "-o", shim, here / "loader_shim.cpp"], check=True)
    assert grilly.is_available()
    mapped = Path("/proc/self/maps").read_text().split()
    loader = next(word for word in mapped if "/libvulkan.so" in word)
    return run_python(
        f"""
        import sys
        sys.path[:0] = [{str(here)!r}, {str(here.parent)!r}]
        import fake_driver, {module}
        fake_driver.LIBRARIES = {str(shim)!r}, {loader!r}
        {module}.{call}
        """,
        **variables,
    )


LIBRARIES = None


def intercept(handlers):
    """Each handler gets the driver's function and eight arguments, and returns the result."""
    # The first library loaded under a name is the one that later requests for that name get.
    shim, loader = map(ctypes.CDLL, LIBRARIES)

    def resolve(finder, handle, name):
        address = _Find((finder.decode(), loader))(handle, name)
        handler = handlers.get(name.decode())
        if not address or handler is None:
            return address
        real = _Call(address)
        _kept.append(_Call(lambda *arguments: handler(real, *arguments)))
        return ctypes.cast(_kept[-1], ctypes.c_void_p).value

    _kept.append(_Resolve(resolve))
    ctypes.c_void_p.in_dll(shim, "resolve").value = ctypes.cast(_kept[-1], ctypes.c_void_p).value


def reopened():
    """The device under test, as if this process had never used it."""
    device = grilly.devices()[0]
    _device.opened.clear()
    return _device._make_device(str(device), device._adapter)


def u32(address):
    return ctypes.c_uint32.from_address(address)


def u64(address):
    return ctypes.c_uint64.from_address(address)
