"""What every research module owes: its formula, gradients, shaders, jit, autocast and saving."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import research_formulas as formulas

import grilly
import grilly_nn as nn
from nn_support import assert_close, tensor_of, tensors_in, to_numpy
from support import Runs, counting, running_in, sample


class Case(NamedTuple):
    build: Callable
    formula: Callable
    inputs: list  # a shape stands for random floats
    call: Callable = lambda module, *inputs: module(*inputs)


def embeddings_and_loss(model, *features):
    embeddings, loss = model(*features)
    return *embeddings.values(), loss


def shallow(model):
    model.resampler = nn.PerceiverResampler(8, 1, 3, 2)
    return model


def chained_writes(writer, keys, values):
    """Leaves the writer as it was, so that every call gives the same."""
    before = {name: x.clone() for name, x in writer.state_dict().items()}
    memory = None
    for key, value in zip(keys, values, strict=True):
        memory = writer(key, value, memory=memory)
    writer.load_state_dict(before)
    return memory


TOKENS, FEATURES, HEADS = (2, 5, 8), (2, 7, 4), [(2, 4, 5, 4), (2, 2, 5, 4), (2, 2, 5, 4)]
CAUSAL = np.tri(5, dtype=bool)
PERCEIVER = Case(
    lambda: nn.PerceiverIO(4, 8, 3, 2, 2, dropout=0.0),
    partial(formulas.perceiver, heads=2, layers=2),
    [FEATURES, TOKENS],
)
IMAGEBIND = Case(
    lambda: nn.ImageBindFusion(8, 6, 5, 4),
    formulas.imagebind,
    [(3, 6), (3, 5), (3, 4)],
    embeddings_and_loss,
)
CASES = {
    "capsule": Case(
        lambda: nn.CapsuleEmbedding(8, 6, 4), partial(formulas.capsule, semantic=4), [(3, 8)]
    ),
    "sparse capsule": Case(
        lambda: nn.CapsuleEmbedding(8, 6, 4, True, 16, 0.2),
        partial(formulas.capsule, semantic=4, kept=3),
        [TOKENS, (2, 2)],
    ),
    "fnet": Case(nn.FNetMixing, formulas.fnet, [TOKENS]),
    "hyla": Case(
        lambda: nn.HYLAAttention(8, 2, eps=0.01),
        partial(formulas.hyla, heads=2, eps=0.01),
        [TOKENS, (2, 3, 8), (2, 3, 8), sample((2, 2, 5, 3), "bool")],
    ),
    "sympformer": Case(
        lambda: nn.SympFormerBlock(nn.MultiheadAttention(8, 2, batch_first=True), 8),
        lambda p, x, y, _: formulas.sympformer(
            p, x, y, 3, formulas.mha(p.attention, x, x, 2, True)
        ),
        [TOKENS, TOKENS, ~CAUSAL],
        lambda block, x, y, mask: block(x, y, 3, mask),
    ),
    "sympformer at rest": Case(
        lambda: nn.SympFormerBlock(nn.HYLAAttention(8, 2), 8),
        lambda p, x, mask: formulas.sympformer(
            p, x, 0, 1, formulas.hyla(p.attention, x, x, x, mask, heads=2)[0]
        ),
        [TOKENS, CAUSAL],
        lambda block, x, mask: block(x, mask=mask),
    ),
    "flash 2": Case(nn.FlashAttention2, formulas.flash, HEADS),
    "flash 3": Case(
        lambda: nn.FlashAttention3(is_causal=True, scale=0.3),
        partial(formulas.flash, causal=True, scale=0.3),
        HEADS,
    ),
    "perceiver": PERCEIVER,
    "perceiver latents": PERCEIVER._replace(inputs=[FEATURES]),
    "perceiver cache": PERCEIVER._replace(call=lambda model, x, q: model(model.cache(x), q)),
    "resampler": Case(
        lambda: nn.PerceiverResampler(8, 2, 3, 2, 3),
        partial(formulas.resampler, heads=2, depth=2),
        [TOKENS],
    ),
    "imagebind": IMAGEBIND,
    "imagebind without audio": IMAGEBIND._replace(inputs=IMAGEBIND.inputs[:2]),
    "flamingo": Case(
        lambda: shallow(nn.FlamingoFusion(8, 8, 3, 2)),
        partial(formulas.flamingo, heads=2),
        [(2, 7, 8), TOKENS],
    ),
    "vision language": Case(
        lambda: shallow(nn.VisionLanguageModel(8, 6, 8, 3, 2, 2, 11)),
        partial(formulas.vision_language, heads=2, layers=2),
        [(2, 7, 8), sample((2, 5), "int64") % 11],
    ),
    "read": Case(lambda: nn.MemoryRead(8, 6, 3), formulas.memory_read, [(2, 8)]),
    "cold read": Case(
        lambda: nn.MemoryRead(8, 6, 3, 0.5),
        partial(formulas.memory_read, temperature=0.5),
        [(2, 8)],
    ),
    "write": Case(
        lambda: nn.MemoryWrite(8, 6, 3), formulas.memory_writes, [(2, 8), (2, 6)], chained_writes
    ),
    "blending write": Case(
        lambda: nn.MemoryWrite(8, 6, 3, 1, 0.3),
        partial(formulas.memory_writes, blend=0.3),
        [(4, 8), (4, 6)],
        chained_writes,
    ),
    "mean": Case(lambda: nn.MemoryContextAggregate(8), formulas.aggregate, [TOKENS]),
    "weighted sum": Case(
        lambda: nn.MemoryContextAggregate(8), formulas.aggregate, [TOKENS, (2, 5)]
    ),
    "predictor": Case(lambda: nn.DomainPredictor(8, 3), formulas.predictor, [(2, 8)]),
    "router": Case(lambda: nn.DomainRouter(8, 3, 6), formulas.router, [(2, 8)]),
    "router of probabilities": Case(
        lambda: nn.DomainRouter(8, 3, 6),
        lambda p, shares: shares @ p.weight,
        [(2, 3)],
        lambda router, shares: router(probabilities=shares),
    ),
    "combiner": Case(lambda: nn.ExpertCombiner(8, 5, 3), formulas.combiner, [TOKENS, (2, 5)]),
}


# Other forms of modules that reach the device anyway. Their kernels take long to compile.
VARIANTS = {
    "capsule", "sympformer", "perceiver", "perceiver latents", "imagebind without audio",
    "cold read", "blending write", "mean", "router of probabilities",
}  # fmt: skip


def pytest_generate_tests(metafunc):
    brief = "shaders" in metafunc.function.__name__ and not metafunc.config.getoption("--full-size")
    names = [name for name in CASES if not (brief and name in VARIANTS)]
    metafunc.parametrize("case", [CASES[name] for name in names], ids=names)


def random_state(module):
    """No gate is closed and no bias is zero, so that every term counts."""
    state = {}
    for seed, (name, x) in enumerate(module.state_dict().items()):
        centre = 1 if "norm" in name and name.endswith("weight") else 0
        values = centre + 0.4 * sample(x.shape, seed=seed).astype("float64")
        state[name] = values if x.is_floating_point() else to_numpy(x).copy()
    return state


def built(case, dtype="float32"):
    module = case.build().to(np.dtype(dtype))
    module.load_state_dict(random_state(module))
    return module


def inputs_of(case, dtype="float32", seed=1000):
    return [
        sample(x, seed=seed + at).astype(dtype) if isinstance(x, tuple) else x
        for at, x in enumerate(case.inputs)
    ]


def expected(case, module, dtype):
    found = case.formula(formulas.Weights(random_state(module)), *inputs_of(case, "float64"))
    return [np.asarray(x, dtype) for x in (found if isinstance(found, tuple) else [found])]


def forward_and_backward(case, module, *inputs):
    """The outputs, and the gradients of the inputs and parameters."""
    inputs = [x.detach().requires_grad_(x.is_floating_point()) for x in inputs]
    outputs = tensors_in(case.call(module, *inputs))
    seeds = [nn.tensor(sample(x.shape, seed=7), dtype=x.dtype) for x in outputs]
    sources = [x for x in (*inputs, *module.parameters()) if x.requires_grad]
    gradients = nn.autograd.grad(outputs, sources, seeds, allow_unused=True)
    return [x.detach() for x in outputs], [x for x in gradients if x is not None]


def joined(tensors):
    return np.concatenate([to_numpy(x).astype("float32").ravel() for x in tensors])


def test_formula_and_finite_differences(case):
    with running_in("cpu"):
        module, inputs = built(case, "float64"), tensor_of(nn, inputs_of(case, "float64"))
        assert_close(tensors_in(case.call(module, *inputs)), expected(case, module, "float64"))
        assert nn.autograd.gradcheck(
            lambda *_: case.call(module, *inputs),
            [*inputs, *module.parameters()],
            atol=1e-7,
            rtol=1e-5,
            fast_mode=True,
        )


def test_shaders_eagerly_and_under_jit(case):
    with running_in("cpu"):
        inputs = tensor_of(nn, inputs_of(case, "float64"))
        _, gradients = forward_and_backward(case, built(case, "float64"), *inputs)
    with running_in("fused"):
        module, inputs = built(case), tensor_of(nn, inputs_of(case))
        step, calls = partial(forward_and_backward, case, module), Runs()
        with counting() as counts:
            eager = step(*inputs)
            grilly.synchronize()
        assert counts["dispatches"] > 0
        assert counts["host_ops"] == counts["fallbacks"] == counts["downloads"] == 0
        assert_close(eager[0], expected(case, module, "float32"))
        assert_close(joined(eager[1]), joined(gradients))

        jitted = grilly.jit(lambda *given: calls.note() or step(*given))
        jitted(*tensor_of(nn, inputs_of(case, seed=2000)))
        assert_close(jitted(*inputs), eager, rtol=0)
        assert len(calls) == 1


def test_autocast(case, request):
    # Kernels in 16 bits for every module take long to compile.
    on_device = request.config.getoption("--full-size") or case is CASES["router"]
    with running_in("fused" if on_device else "cpu"):
        module, inputs = built(case), tensor_of(nn, inputs_of(case))
        _, exact = forward_and_backward(case, module, *inputs)
        with nn.autocast():
            outputs, gradients = forward_and_backward(case, module, *inputs)
            # An earlier layer hands over 16 bits.
            lowered = [x.half() if x.is_floating_point() else x for x in inputs]
            from_halves = tensors_in(case.call(module, *lowered))
        for found in (outputs, from_halves):
            assert_close(joined(found), joined(expected(case, module, "float32")), rtol=1e-2)
        assert {str(x.dtype) for x in gradients} == {"float32"}
        assert_close(joined(gradients), joined(exact), rtol=3e-2)


def test_saved_state_restores_a_new_module_that_takes_numpy_input(case, tmp_path):
    with running_in("cpu"):
        nn.save(built(case).state_dict(), tmp_path / "state")
        module = case.build()
        module.load_state_dict(nn.load(tmp_path / "state"))
        found = case.call(module, *inputs_of(case, "float64"))
        assert_close(tensors_in(found), expected(case, module, "float32"))
