"""Layouts that the elementwise kernel treats specially: transposes, large overlapping writes."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, batches_of, check, on_device, sample


@pytest.mark.parametrize("dtype", ["float32", "uint8", "complex128"])
@pytest.mark.parametrize("shape", [(16, 16), (17, 33), (64, 36), (15, 40), (130, 31)])
def test_transposed_operands(fused, shape, dtype):
    check(lambda xp, x, y: x.T + y, sample(shape, dtype), sample(shape[::-1], dtype, seed=1))


@pytest.mark.parametrize("order", [(2, 1, 0), (1, 2, 0), (2, 0, 1), (0, 2, 1)])
def test_permuted_copies_touch_nothing_else(fused, order):
    def assign(xp, x, target):
        moved = xp.permute_dims(x[:, ::-1, ::-1], order)
        target[tuple(slice(1, 1 + extent) for extent in moved.shape)] = moved

    check(assign, sample((18, 21, 35)), sample((37, 37, 37), seed=1))


def stencil(xp, u):
    u[1:-1, 1:-1] = u[:-2, 1:-1] + u[2:, 1:-1] - u[1:-1, 2:]


def shift_box(xp, u):
    box = xp.reshape(u, (64, 128, -1))
    box[1:, -2:2:-1, :-3] = box[:-1, 3:-1, 3:]


def keep_earlier_values(xp, u):
    doubled, view = u * 2, u[5]
    total = u[:, 1:] + u[:, :-1]
    u[:, 1:] = total
    u += u[::-1]
    return doubled, view, total


@pytest.mark.parametrize("program", [stencil, shift_box, keep_earlier_values])
def test_large_overlapping_writes(fused, program):
    check(program, sample((2048, 2048)))


def test_a_large_overlapping_write_is_one_pass(fused):
    u = on_device(sample((2048, 2048)))
    # On a slow device the pass would be cut into pieces, each of which is an event.
    with batches_of(100), grilly.profile() as profiled:
        stencil(xp, u)
    passes = [event for event in profiled.events if "(add, subtract)" in event.name]
    assert len(passes) == 1
    assert profiled.events.index(passes[0]) == max(
        place for place, event in enumerate(profiled.events) if event.kind == "kernel"
    )


def test_memory_that_a_recording_holds_stays_in_place(fused):
    data = sample((2048, 2048))
    u = on_device(data)
    corner = grilly.jit(lambda: u[1:3, 1:3] + 0)
    corner()
    stencil(xp, u)
    stencil(np, data)
    assert_same(corner(), data[1:3, 1:3])
