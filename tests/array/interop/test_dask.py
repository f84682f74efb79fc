"""Dask arrays of Grilly chunks: in this process, and on a cluster of two worker processes."""

import pickle
from collections import Counter

import dask
import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from dask.tokenize import tokenize
from distributed import wait

import grilly
import grilly.array as xp
import grilly.dask
from dask_support import Witness, doubled_or_death, local_cluster, report, smoothed
from documented import programs_in
from support import assert_same, counting, on_device, run_python, running_in, sample

DATA = sample((16, 4))
CLOSE = {"rtol": 1e-5, "atol": 1e-5}
PATIENCE_SECONDS = 300

# Each is evaluated with `x` as a Dask array and as NumPy's, whose functions dispatch to Dask's.
# All but the first of a line are for `--full-size`.
EXPRESSIONS = [
    "np.exp(x) * 2, np.where(x > 0, x, x - x[0])",
    "x.mean(axis=0), x.sum(), x.sum(axis=0), x.var(axis=0), x.min(axis=0), x.max()",
    "x.argmax(axis=0), x.argmax(axis=1)",
    "x.dot(x.T), x.T @ x",
    "np.concatenate([x, x])[3:29:2, ::-1], x[[13, 1, 6]]",
]
CASES = {
    **{text: [eval(f"lambda x: ({text},)")] * 2 for text in EXPRESSIONS},
    "rechunk": (lambda x: [x.rechunk((5, 3))], lambda x: [x]),
    "map_overlap": (
        lambda x: [x.map_overlap(smoothed, depth=(1, 0), boundary="periodic")],
        lambda x: [smoothed(x)],
    ),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("cluster")) as client:
        grilly.dask.assign_gpus(client)
        client.register_plugin(Witness())
        yield client


@pytest.fixture
def chosen(request):
    return slice(None if request.config.getoption("--full-size") else 1)


def spread(client, chunks=(4, 2), **options):
    """DATA on the workers' devices, with the rows of chunks dealt out to them in turn."""
    x, addresses = da.from_array(DATA, chunks).to_backend("grilly") + 0, list(client.nthreads())
    rows = [
        client.persist(x.blocks[row], workers=[addresses[row % 2]], **options)
        for row in range(x.numblocks[0])
    ]
    wait(rows, PATIENCE_SECONDS)
    return da.concatenate(rows)


def computed(client, arrays, **options):
    """The results, and the workers' counts before those were fetched. All arrays that a worker
    held must have been on its own device, and computed there.
    """
    client.run(report)
    kept = client.persist(list(arrays), **options)
    wait(kept, PATIENCE_SECONDS)
    total = Counter()
    for counts, places, own in client.run(report).values():
        assert places <= {own}
        assert counts["host_ops"] == counts["fallbacks"] == 0
        total += counts
    assert total["dispatches"] > 0
    return [future.result(PATIENCE_SECONDS) for future in client.compute(kept)], total


def test_each_worker_has_a_gpu_of_its_own(client):
    devices = grilly.dask.assign_gpus(client)
    gpus = min(client.run(lambda: len(grilly.devices()) - 1).values())
    assert gpus > 1 or grilly.default_device().kind != "software"
    assert sorted(devices.values()) == ["vulkan:0", f"vulkan:{min(gpus - 1, 1)}"]


@pytest.mark.parametrize("case", CASES)
def test_only_what_crosses_workers_is_downloaded(fused, client, chosen, case):
    ours, numpys = CASES[case]
    results, counts = computed(client, ours(spread(client))[chosen])
    assert_same(results, numpys(DATA)[chosen], **CLOSE)
    assert counts["downloaded_bytes"] <= counts["sent_bytes"]


def test_one_worker_downloads_nothing(fused, client, chosen):
    last = list(client.nthreads())[-1:]
    x = client.persist(da.from_array(DATA, (4, 2)).to_backend("grilly") + 0, workers=last)
    wait(x, PATIENCE_SECONDS)
    arrays = [result for ours, _ in CASES.values() for result in ours(x)[chosen]]
    _, counts = computed(client, arrays, workers=last)
    assert counts["downloads"] == 0


@pytest.mark.parametrize("rows", [16, 2**16])  # Dask frames large pieces in another way
def test_peer_to_peer_rechunk(fused, client, rows):
    data = sample((rows, 4))
    x = da.from_array(data, (rows // 4, 4)).to_backend("grilly") + 0
    results, _ = computed(client, [x.rechunk((rows, 1), method="p2p")])
    assert_same(results, [data])


def test_the_default_rechunk_of_many_chunks(fused, client):
    data = sample((32, 32))
    x = (da.from_array(data, (1, 32)).to_backend("grilly") + 0).rechunk((32, 1))
    assert "p2p" in x.name
    assert_same(computed(client, [x])[0], [data])


def test_tall_skinny_factorisations(fused, client):
    x = spread(client, (4, 4))
    (q, r, u, s, vt), counts = computed(client, [*da.linalg.qr(x), *da.linalg.svd(x)])
    assert_same(s, np.linalg.svd(DATA, compute_uv=False), **CLOSE)
    assert_same(abs(r), abs(np.linalg.qr(DATA, "r")), **CLOSE)
    assert_same([q @ r, u * s @ vt], [DATA, DATA], **CLOSE)
    assert_same([q.T @ q, u.T @ u], [np.eye(4, dtype="float32")] * 2, **CLOSE)
    # The one small SVD also reads whether it has converged.
    assert counts["downloaded_bytes"] <= counts["sent_bytes"] + 8


def test_arrays_from_the_client_land_on_each_workers_device(fused, client):
    row = on_device(DATA[0])
    x = spread(client) * row + da.from_array(on_device(DATA), (4, 2))
    (result,), _ = computed(client, [x])
    assert result.device is grilly.default_device()
    assert_same(result, DATA * DATA[0] + DATA, **CLOSE)
    for address, own in grilly.dask.assign_gpus(client).items():
        nested = client.scatter([{"row": [row]}], workers=[address], hash=False)[0]
        place = client.submit(lambda it: str(it["row"][0].device), nested, workers=[address])
        assert place.result(PATIENCE_SECONDS) == own
        assert nested.result()["row"][0].device is grilly.default_device()


def test_the_documented_program(fused, client):
    exec(programs_in("docs/distributed.md")[1], names := {"da": da})
    x = xp.asnumpy(names["x"].compute())
    assert_same(names["spread"], np.linalg.svd(x - x.mean(axis=0), compute_uv=False), **CLOSE)


@pytest.mark.slow
def test_a_worker_dies_in_the_middle(fused, client, tmp_path):
    before, marker = grilly.dask.assign_gpus(client), tmp_path / "died"
    x = spread(client, allow_other_workers=True)
    y = x.map_blocks(doubled_or_death, str(marker), meta=x._meta)
    product = client.compute(y.T @ x).result(PATIENCE_SECONDS)
    assert marker.exists()
    assert_same(product, 2 * DATA.T @ DATA, **CLOSE)
    client.wait_for_workers(2, PATIENCE_SECONDS)
    spread(client)  # a worker runs no task before its plugins are set up
    assert_same(computed(client, [spread(client) * 2])[0], [DATA * 2])
    after = {address: own for address, (_, _, own) in client.run(report).items()}
    assert len(after.keys() - before.keys()) == 1
    assert sorted(after.values()) == sorted(before.values())


def test_backend_without_a_cluster(fused):
    numpys_noise = da.random.RandomState(0).uniform(size=6, chunks=2).compute(scheduler="threads")
    with dask.config.set({"array.backend": "grilly", "scheduler": "threads"}):
        made = da.ones(6, chunks=2) + da.full(6, 2.0, chunks=2) * da.arange(6, chunks=2)
        noise = da.random.RandomState(0).uniform(size=6, chunks=2)
        with counting() as counts:
            values, mean = dask.compute(made, made.mean())
        assert counts["downloads"] == counts["uploads"] == counts["host_ops"] == 0
        assert_same([values, mean], [1 + 2.0 * np.arange(6), 6.0])
        with counting() as counts:
            assert_same(noise.compute(), numpys_noise)
        assert counts["host_ops"] == 0
        assert type(made.to_backend("numpy").compute()) is np.ndarray
        with pytest.raises(NotImplementedError, match="RandomState"):
            da.random.default_rng(0)


def test_reductions_stay_grilly_arrays():
    with running_in("cpu"):
        x = da.from_array(xp.asarray(DATA), (4, 2))
        results = dask.compute(
            x.var(), x.min(axis=1), x.argmax(), da.percentile(x[:4, 0], [50]), scheduler="sync"
        )
    expected = DATA.var(), DATA.min(axis=1), DATA.argmax(), np.percentile(DATA[:4, 0], [50])
    for result, numpys in zip(results, expected, strict=True):
        assert_same(result, numpys.astype(result.dtype), **CLOSE)


def test_names_and_sizes(fused):
    x = on_device(DATA)
    assert tokenize(x.T) == tokenize(xp.asarray(DATA.T.copy(), device="cpu"))
    others = [x, x.T, x.reshape(4, 16), x.view("int32"), x + 1, DATA, x[:0], x[0, 0], x[0, 0, ...]]
    assert len(set(map(tokenize, others))) == len(others)
    with counting() as counts:
        assert sizeof(x * 2) == DATA.nbytes
        assert sizeof(xp.broadcast_to(x, (1000, 16, 4))) == DATA.nbytes
        assert sizeof(xp.broadcast_to(x, (0, 16, 4))) == 0
    assert counts["dispatches"] == 0


def test_a_pickles_elements_can_travel_beside_it(fused):
    x, buffers = on_device(DATA), []
    stream = pickle.dumps(x.T, 5, buffer_callback=buffers.append)
    x[...] = 0
    assert len(stream) < DATA.nbytes
    assert_same(pickle.loads(stream, buffers=buffers), DATA.T)


@pytest.mark.slow
def test_with_query_planning():
    run_python(
        """
        import dask.array as da, grilly.array as xp, grilly.dask
        total = (da.from_array(xp.arange(6.0), 2) * 2).sum().compute()
        assert type(total) is type(xp.ones(1)) and total == 30
        """,
        DASK_ARRAY__QUERY_PLANNING="True",
    )


def test_without_dask():
    done = run_python("import sys; sys.modules['dask'] = None; import grilly.dask", succeeds=False)
    assert "needs Grilly's extra `dask`" in done.stderr
