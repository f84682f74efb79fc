"""What a call costs once it is planned: Python frames and launches."""

import sys

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import counting, on_device, sample


def assign(x, i):
    x[i] = 1.5
    return x


# Each with its launches. The two frames that a checked index takes find the caller's line.
CALLS = {
    "x[i]": (lambda x, i: x[i], 1),
    "x[:, i]": (lambda x, i: x[:, i], 1),
    "take": (lambda x, i: xp.take(x, i, 1), 1),
    "take_along_axis": (lambda x, i: xp.take_along_axis(x, i[None], 1), 1),
    "x[i] = v": (assign, 6),
    "concatenate": (lambda x, i: xp.concatenate((x, x[:, :5]), axis=1), 1),
    "vstack": (lambda x, i: xp.vstack([x, x, x]), 1),
    "stack": (lambda x, i: xp.stack([x] * 9, -1), 2),
    "roll": (lambda x, i: xp.roll(x, 1, 0), 1),
    "sort": (lambda x, i: xp.sort(x), 1),
}


@pytest.mark.parametrize(("call", "launches"), CALLS.values(), ids=CALLS)
def test_a_warm_call_takes_two_frames_at_most(fused, call, launches):
    x, indices = on_device(sample((128, 128))), on_device(np.arange(128))
    for _ in range(3):
        grilly.evaluate(call(x, indices))
    frames = []

    def note(frame, event, _):
        if event == "call" and frame.f_code is not call.__code__:
            frames.append(frame.f_code.co_name)

    with counting() as counts:
        sys.setprofile(note)
        try:
            result = call(x, indices)
        finally:
            sys.setprofile(None)
        grilly.evaluate(result)
    assert len(frames) <= 2, frames
    assert 0 < counts["dispatches"] <= launches


def test_a_planned_index_error_names_the_present_line(fused):
    x, good, bad = (on_device(data) for data in (np.ones(50), np.arange(50), np.arange(1, 51)))
    for _ in range(3):
        x[good]
        x[good] = 2
    line = sys._getframe().f_lineno
    picked = x[bad]
    x[bad] = 2
    for array, at in ((picked, line + 1), (x, line + 2)):
        with pytest.raises(IndexError, match="index 50") as caught:
            array.tolist()
        assert f"{__file__}, line {at}." in caught.value.__notes__[0]
    grilly.clear_error(x)
    assert x[good].tolist() == [2] * 50
