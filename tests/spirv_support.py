"""Reads from a SPIR-V module what it asks of a device."""

import operator
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

_HEADER_WORDS = 5
_EXECUTION_MODE, _CAPABILITY, _VARIABLE, _DECORATE = 16, 17, 59, 71
_BOOL, _INT, _FLOAT, _VECTOR, _ARRAY, _STRUCT, _POINTER = 20, 21, 22, 23, 28, 30, 32
_TRUE, _FALSE, _SPEC_OPERATION = 41, 42, 52
_LOCAL_SIZE, _SPEC_ID, _WORKGROUP = 17, 1, 4
_OPERATIONS = {
    128: operator.add,
    130: operator.sub,
    132: operator.mul,
    134: operator.floordiv,
    135: operator.floordiv,
    169: lambda condition, chosen, other: chosen if condition else other,
    172: operator.gt,
}


class Demands(NamedTuple):
    capabilities: set[int]
    invocations: int
    shared_bytes: int


def instructions(spirv):
    words, at = np.frombuffer(spirv, "<u4").tolist(), _HEADER_WORDS
    while at < len(words):
        count, opcode = divmod(words[at], 1 << 16)
        yield opcode, words[at + 1 : at + count]
        at += count


def find_validator():
    """conda-forge's validation layer, which ./dev installs, brings one."""
    beside_layer = Path(os.environ.get("VK_LAYER_PATH", ""), "../../../bin")
    return shutil.which("spirv-val", path=beside_layer) or shutil.which("spirv-val")


def assert_valid(spirv):
    command = [find_validator(), "--target-env", "vulkan1.2", "-"]
    done = subprocess.run(command, input=spirv, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


def _rounded_up(count, step):
    return -(-count // step) * step


def demands_of(spirv, constants):
    """Shared variables are laid out as in a storage buffer, which Vulkan makes the upper bound."""
    capabilities, definitions, specialised, shared = set(), {}, {}, []
    for opcode, operands in instructions(spirv):
        if opcode == _CAPABILITY:
            capabilities.add(operands[0])
        elif opcode == _EXECUTION_MODE and operands[1] == _LOCAL_SIZE:
            invocations = operands[2] * operands[3] * operands[4]
        elif opcode == _DECORATE and operands[1] == _SPEC_ID and operands[2] in constants:
            specialised[operands[0]] = constants[operands[2]]
        elif _BOOL <= opcode <= _POINTER:
            definitions[operands[0]] = opcode, operands[1:]
        elif _TRUE <= opcode <= _SPEC_OPERATION:
            definitions[operands[1]] = opcode, operands[2:]
        elif opcode == _VARIABLE and operands[2] == _WORKGROUP:
            shared.append(definitions[operands[0]][1][1])

    def value_of(name):
        opcode, operands = definitions[name]
        if opcode == _SPEC_OPERATION:
            return _OPERATIONS[operands[0]](*map(value_of, operands[1:]))
        return opcode == _TRUE if opcode in (_TRUE, _FALSE) else specialised.get(name, operands[0])

    def size_and_alignment(name):
        opcode, operands = definitions[name]
        if opcode in (_BOOL, _INT, _FLOAT):
            return (4, 4) if opcode == _BOOL else (operands[0] // 8,) * 2
        if opcode == _STRUCT:
            return side_by_side(operands)
        size, alignment = size_and_alignment(operands[0])
        if opcode == _VECTOR:
            return size * operands[1], size * _rounded_up(operands[1], 2)
        assert opcode == _ARRAY
        return _rounded_up(size, alignment) * value_of(operands[1]), alignment

    def side_by_side(names):
        end, widest = 0, 1
        for size, alignment in map(size_and_alignment, names):
            end, widest = _rounded_up(end, alignment) + size, max(widest, alignment)
        return _rounded_up(end, widest), widest

    return Demands(capabilities, invocations, side_by_side(shared)[0])
