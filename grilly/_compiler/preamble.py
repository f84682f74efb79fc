"""What every shader is told of its device: extensions, capabilities and float controls."""

from grilly._compiler import arithmetic
from grilly._runtime._device import Device

_EXTENSIONS = (
    "GL_EXT_buffer_reference",
    "GL_EXT_control_flow_attributes",
    "GL_EXT_shader_explicit_arithmetic_types_int64",
    "GL_GOOGLE_cpp_style_line_directive",
)
_OPTIONAL_EXTENSIONS = {
    "small_storage": ("GL_EXT_shader_8bit_storage", "GL_EXT_shader_16bit_storage"),
    "subgroups": tuple(
        f"GL_KHR_shader_subgroup_{part}"
        for part in ("basic", "arithmetic", "ballot", "shuffle", "shuffle_relative")
    ),
}
# See native/vulkan/metal.h. The variable makes the module declare what the rewriting uses.
_FOR_METAL = ("#pragma arithmetic_for_metal", "uint64_t grid_depth_for_metal = gl_NumWorkGroups.z;")
# SPIR-V's capability and execution mode for each float control.
_FLOAT_CONTROLS = {
    "preserves_subnormals": (4464, 4459),
    "preserves_special_values": (4466, 4461),
    "rounds_to_even": (4467, 4462),
}


def float_controls(device: Device) -> list[tuple[int, int, int]]:
    """Every control that the device offers, as its capability, mode and float width."""
    return [
        (capability, mode, width)
        for control, (capability, mode) in _FLOAT_CONTROLS.items()
        for width in ((32, 64) if device._has_float64 else (32,))
        if device.capabilities[f"{control}{width}"]
    ]


def preamble(device: Device, wide: bool, workgroup_size: int) -> str:
    can = device.capabilities
    optional = [name for need, names in _OPTIONAL_EXTENSIONS.items() if can[need] for name in names]
    lines = ["#version 460"]
    lines += [f"#extension {name} : require" for name in (*_EXTENSIONS, *optional)]
    lines += [f"#define HAS_{name.upper()} {int(present)}" for name, present in can.items()]
    lines += [
        f"#define HAS_IEEE_FLOAT16 {int(arithmetic.follows_ieee(device))}",
        f"#define WIDE_INDEX {int(wide)}",
        f"#define WORKGROUP_SIZE {workgroup_size}",
        "layout(local_size_x = WORKGROUP_SIZE) in;",
    ]
    if device._traits.translates_to_metal:
        lines += _FOR_METAL
    return "\n".join(lines) + "\n"
