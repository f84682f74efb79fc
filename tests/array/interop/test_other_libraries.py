"""Grilly arrays in matplotlib, pandas, xarray and PyTorch."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr
from matplotlib.figure import Figure

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device, sample

DATA = sample((6, 5), "float64")


@pytest.mark.parametrize(
    "drawing",
    [
        "axes.plot(x[0], x[1]); axes.plot(x); axes.axhline(x.mean()); axes.set_xlim(x.min(), 9)",
        "axes.imshow(x, vmax=x.max())",
        "axes.hist(x.ravel(), bins=4); axes.hist(x)",
        "axes.scatter(x[0], x[1], s=abs(x[2]) * 99, c=x[3])",
        "axes.contourf(x); axes.bar(x[0], x[1]); axes.fill_between(x[0], x[1], x[2])",
    ],
)
def test_matplotlib_draws_the_same_picture(relaxed, drawing):
    def picture(x):
        figure, pixels = Figure(figsize=(2, 2), dpi=40), io.BytesIO()
        exec(drawing, {"axes": figure.add_subplot(), "x": x})
        figure.savefig(pixels, format="raw")
        return pixels.getvalue()

    assert picture(on_device(DATA)) == picture(DATA)


def test_pandas(fused):
    x = on_device(DATA)
    pd.testing.assert_series_equal(pd.Series(x[0]), pd.Series(DATA[0]))
    pd.testing.assert_frame_equal(pd.DataFrame(x), pd.DataFrame(DATA))
    frame, expected = pd.DataFrame({"a": x[0], "b": x[1] > 0}), pd.DataFrame(DATA[0], columns=["a"])
    frame["c"] = x[2]
    pd.testing.assert_frame_equal(frame, expected.assign(b=DATA[1] > 0, c=DATA[2]))
    for total in (frame["a"] + x[1], x[1] + frame["a"], np.add(x[1], frame["a"])):
        np.testing.assert_array_equal(total.to_numpy(), DATA[0] + DATA[1])
    assert list(frame.astype({"a": xp.float32}).select_dtypes(xp.floating)) == ["a", "c"]
    assert_same(xp.asarray(frame[["a", "c"]]), DATA[[0, 2]].T)


def test_xarray_keeps_the_data_on_the_device(fused):
    def analyse(x):
        field = xr.DataArray(x, dims=("time", "place"), coords={"time": range(6)})
        anomaly = np.exp(field - field.mean("time", skipna=False)).where(field > 0, 0)
        return xr.concat([anomaly, anomaly * 2], "run").sel(time=[1, 3]).sum("place").T.data

    x = on_device(DATA)
    with counting() as counts:
        result = analyse(x)
    assert counts["downloads"] == counts["host_ops"] == 0
    assert_same(result, analyse(DATA), ulps=16)


def test_torch_tensors_both_ways(fused):
    tensor = torch.from_numpy(DATA.copy())
    assert_same(xp.asarray(tensor.T), DATA.T)
    assert_same(xp.from_dlpack(tensor, device=grilly.default_device()) * 2, DATA * 2)
    x = on_device(DATA) * 2
    for convert in (torch.from_dlpack, torch.as_tensor, torch.asarray, torch.tensor):
        assert torch.equal(convert(x), tensor * 2)
    torch.from_dlpack(x)[0, 0] = 7
    assert float(x[0, 0] + 1) == 8
