"""grilly.profile."""

import itertools
import json

import pytest

import grilly
import grilly.array as xp
from support import counting, on_device, sample


def test_every_launch_and_transfer_is_an_event(fused):
    data = sample(100_000)
    xp.asnumpy(xp.exp(on_device(data)))  # the first exp on a device probes its fma
    with counting() as counts, grilly.profile() as profiled:
        y = xp.exp(xp.asarray(data)) + 1
        xp.asnumpy(y)
    on_device_events = [event for event in profiled.events if event.kind != "wait"]
    assert [event.kind for event in on_device_events] == ["transfer", "kernel", "transfer"]
    upload, kernel, download = on_device_events
    assert (upload.name, download.name, counts["dispatches"]) == ("upload", "download", 1)
    assert kernel.name.endswith("(exp, add)")
    assert (upload.bytes, kernel.bytes) == (data.nbytes, 2 * data.nbytes)
    assert kernel.seconds > 0
    assert kernel.name in str(profiled)


def test_a_long_replay_is_timed_in_order_and_exported(fused, tmp_path):
    @grilly.jit
    def many(x):
        for _ in range(1100):
            x = x + 1
            grilly.evaluate(x)
        return x

    x = on_device(sample(8))
    many(x)
    with counting() as counts, grilly.profile() as profiled:
        many(x)
    kernels = [event for event in profiled.events if event.kind == "kernel"]
    assert len(kernels) == counts["dispatches"] > 1100
    assert all(one.start <= other.start for one, other in itertools.pairwise(kernels))
    profiled.export_chrome_trace(tmp_path / "trace.json")
    spans = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [span["name"] for span in spans if span["ph"] == "X"] == [
        e.name for e in profiled.events
    ]


def test_misuse_is_refused_and_leaves_the_device_usable(fused):
    with pytest.raises(ValueError, match="cpu"), grilly.profile("cpu"):
        pass
    with pytest.raises(RuntimeError, match="another profile"), grilly.profile(), grilly.profile():
        pass
    with grilly.profile() as profiled:
        pass
    assert [event for event in profiled.events if event.kind != "wait"] == []
