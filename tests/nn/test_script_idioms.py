"""What scripts written for PyTorch do round their models."""

import importlib
import io
import pickle

import einops
import numpy as np
import pytest
import torch

import grilly
import grilly.array as xp
import grilly_nn as nn
from nn_support import TORCH, assert_close, check
from support import running_in, sample


@pytest.fixture(autouse=True)
def off_the_shaders():
    with running_in("relaxed"):
        yield


@pytest.mark.parametrize(
    "path",
    """backends.cudnn.benchmark utils.data.dataloader.default_collate utils.data.sampler.Sampler
    utils.data._utils.collate.default_collate optim.optimizer.required optim.swa_utils.SWALR
    nn.modules.utils._pair nn.modules.conv._ConvNd nn.utils.parametrize.cached nn.parameter.Buffer
    nn.utils.weight_norm.weight_norm nn.parallel.distributed.DistributedDataParallel jit.Final
    nn.attention.sdpa_kernel utils.model_zoo.load_url multiprocessing.Pool cuda.amp.custom_fwd
    distributions.normal.Normal autograd.function.once_differentiable _dynamo.disable""".split(),  # noqa: SIM905
)
def test_pytorchs_import_paths(path):
    module, name = path.rsplit(".", 1)
    for library in ("torch", "grilly_nn"):
        assert hasattr(importlib.import_module(f"{library}.{module}"), name)


def test_no_path_loads_a_module_twice():
    assert importlib.import_module("grilly_nn.nn.utils.parametrize") is nn.utils.parametrize


def test_the_version_compares_as_pytorchs_does():
    assert nn.__version__ >= "2.4" and nn.__version__ > (1, 13, 1) and nn.__version__ < "10"
    nn.save(nn.__version__, file := io.BytesIO())
    assert nn.load(io.BytesIO(file.getvalue())) == pickle.loads(pickle.dumps(nn.__version__))


def test_buffers_are_registered_by_assignment():
    def build(library):
        module = library.Module()
        module.kept = library.Buffer(library.ones(1))
        module.transient = library.Buffer(library.ones(2), persistent=False)
        module.kept = module.kept + 1
        return list(module.named_buffers()), list(module.state_dict())

    (ours, our_keys), (theirs, their_keys) = build(nn), build(TORCH)
    assert our_keys == their_keys and [name for name, _ in ours] == [name for name, _ in theirs]
    assert_close([x for _, x in ours], [x for _, x in theirs])


def test_compile_and_script_change_no_result():
    model = nn.Sequential(nn.Linear(2, 2), nn.Dropout())
    compiled = nn.compile(nn.jit.script(model), mode="max-autotune").eval()
    compiled.note = 1
    assert not model.training and not compiled.training and model.note == compiled.note
    assert list(compiled.state_dict()) == ["_orig_mod.0.weight", "_orig_mod.0.bias"]
    assert_close(nn.DataParallel(compiled)(nn.ones(2)), model(nn.ones(2)))
    assert nn.compile(dynamic=True)(nn.jit.ignore(abs)) is abs


def test_every_name_of_a_gpu_is_the_default_one():
    assert nn.accelerator.is_available() and not nn.backends.mps.is_available()
    names = nn.accelerator.current_accelerator(), "cuda", "mps", nn.cuda.FloatTensor(1).device
    assert {nn.ones(1, device=name).device for name in names} == {grilly.default_device()}
    with nn.device("cpu"):
        assert not nn.Linear(1, 1).weight.is_cuda
    assert nn.get_default_device().type == "cuda"


def test_events_time_the_device():
    start, end = nn.cuda.Event(enable_timing=True), nn.cuda.Event(enable_timing=True)
    start.record()
    with pytest.raises(RuntimeError, match="recorded"):
        start.elapsed_time(end)
    end.record()
    assert start.elapsed_time(end) == -end.elapsed_time(start) != 0


def test_a_custom_function_leaves_autocast():
    class Product(nn.autograd.Function):
        @staticmethod
        @nn.amp.custom_fwd(device_type="cuda", cast_inputs=nn.float32)
        def forward(ctx, x):
            return x @ x

    with nn.autocast("cuda"):
        assert Product.apply(nn.ones(2, 2).half()).dtype == nn.float32


def test_helpers_for_sequences_weights_and_memory():
    def helpers(library, x):
        utils = torch.nn.utils if library is TORCH else nn.utils
        packed = utils.rnn.pack_sequence([x[:1], x], enforce_sorted=False)
        steps = [library.Tanh(), library.Sigmoid(), library.SiLU()]
        importlib.import_module("torch.utils.checkpoint")
        return (
            utils.rnn.unpack_sequence(packed),
            utils.get_total_norm([x.detach()] * 2, 3),
            library.init.dirac_(library.ones(4, 3, 3), 2),
            library.utils.checkpoint.checkpoint_sequential(steps, 2, x, use_reentrant=False),
        )

    with running_in("cpu"):
        check(helpers, sample((3, 2)))


def patterns(x):
    packed, _ = einops.pack([x, x[0]], "* b")
    return (
        einops.rearrange([x, x], "n a (b c) -> (c n) b a", c=2),
        einops.repeat(x, "a b -> a (b r) s", r=2, s=3),
        *(einops.reduce(x, "a (b c) -> b", it, c=2) for it in ("mean", "max", "prod")),
        einops.einsum(x, packed, "a b, c b -> a c"),
    )


def test_einops_takes_arrays_and_tensors():
    data = sample((3, 4))
    with running_in("cpu"):
        found = patterns(xp.asarray(data))
        assert {type(x) for x in found} == {xp.ndarray}
        assert_close(found, patterns(data))
        check(lambda _, x: patterns(x), data)
        np.testing.assert_array_equal(einops.asnumpy(nn.tensor(data, requires_grad=True)), data)


def test_containers_of_parameters_hold_other_values_too():
    def build(library):
        listed = library.ParameterList(
            [library.ParameterList([library.ones(1)]), 0.5, library.ones(2)]
        )
        named = library.ParameterDict({"a": 1, "b": listed, "c": library.Linear(1, 1)})
        named["a"] = library.ones(3)
        assert isinstance(named.pop("c"), library.Linear) and named["b"][1] == 0.5
        return list(named.state_dict()), list(named), len(listed)

    assert build(nn) == build(TORCH)


def test_functions_of_lists_of_tensors():
    def updated(library, *tensors):
        own = [x.detach().clone() for x in tensors]
        with library.no_grad():
            library._foreach_lerp_(own, library._foreach_mul(tensors, [2.0, 3.0]), 0.25)
            library._foreach_addcmul_(own, tensors, tensors, -0.5)
            library._foreach_add_(own, tensors, alpha=2)
        return own, library._foreach_norm(own)

    check(updated, sample(3), sample((2, 2)))


def test_switches_for_debugging():
    nn.set_printoptions(precision=2, sci_mode=False)
    try:
        assert repr(nn.tensor([1e-6, 0.126])) == "tensor([0.  , 0.13])"
    finally:
        nn.set_printoptions(profile="default")
    with pytest.warns(UserWarning, match="not detected"), nn.autograd.detect_anomaly():
        assert repr(nn.tensor([0.126])) == "tensor([0.126])"
