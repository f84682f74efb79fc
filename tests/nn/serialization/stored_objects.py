"""Objects that users pickle, each with a use that shows its state.

Run as a script, this pickles them into the file that its argument names, with what they give next.
A file that a release wrote is never written again: it stands for what that release's users keep.
"""

import dataclasses
import lzma
import math
import pickle
import sys
from pathlib import Path

import numpy as np

import grilly_nn as nn
from grilly_nn import optim, snn, vsa
from grilly_nn.experimental import cognitive, language, moe, temporal
from grilly_nn.optim import lr_scheduler

CASES = {}
DIM = 256


def wave(*shape):
    values = np.sin(np.arange(1, math.prod(shape) + 1) ** 2) * 0.49 + 0.5
    return nn.tensor(values.astype(np.float32).reshape(shape))


def plain(value):
    """The leaves of a result, as Python's own numbers and strings."""
    if isinstance(value, nn.Tensor):
        return [str(value.dtype), *value.shape, *value.detach().flatten().tolist()]
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in plain(item)]
    return [value]


def module(kind, *arguments, given=((2, 4, 4),), name=None, **options):
    """`given` has a shape or a list of integers for each input."""

    def use(it):
        return it(*(wave(*x) if isinstance(x, tuple) else nn.tensor(x) for x in given))

    def make():
        made = kind(*arguments, **options)
        use(made)  # in training mode, which leaves running statistics
        return made.eval()

    package = "snn." if kind.__module__.startswith("grilly_nn.snn") else ""
    CASES[name or package + kind.__name__] = make, use


def modules(names, *arguments, within=nn, **options):
    for name in names.split():
        module(getattr(within, name), *arguments, **options)


ROWS, SEQUENCE, IMAGES, HEADS = (2, 4), (2, 4, 4), (1, 4, 4, 4), (1, 2, 3, 4)

modules("CELU ELU GCU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid Mish")
modules("PReLU ReLU ReLU6 RoSwish SELU SiLU Sigmoid Softplus Softshrink Softsign SwiGLU Tanh")
modules("Tanhshrink Dropout Dropout1d Flatten Identity FNetMixing")
modules("Dropout2d Dropout3d", given=[IMAGES])
modules("Softmax Softmin LogSoftmax", 1)
modules("AdaptiveAvgPool1d AdaptiveMaxPool1d AvgPool1d MaxPool1d", 2)
modules("ReflectionPad1d ReplicationPad1d ZeroPad1d", 1)
modules("AdaptiveAvgPool2d AdaptiveMaxPool2d AvgPool2d MaxPool2d PixelShuffle", 2, given=[IMAGES])
modules("ReflectionPad2d ReplicationPad2d ZeroPad2d", 1, given=[IMAGES])
modules("ConstantPad1d ConstantPad2d Threshold", 1, 0.5)
modules("BatchNorm1d InstanceNorm1d LayerNorm RMSNorm RoPE", 4)
modules("CausalSequenceMixer MemoryContextAggregate", 4)
modules("BatchNorm2d InstanceNorm2d", 4, given=[IMAGES])
modules("Conv1d ConvTranspose1d", 4, 2, 3)
modules("Conv2d ConvTranspose2d", 4, 2, 3, given=[IMAGES])
modules("Linear RNN GRU LSTM", 4, 3)
modules("RNNCell GRUCell LSTMCell DomainPredictor", 4, 3, given=[ROWS])
modules("BCELoss BCEWithLogitsLoss HuberLoss L1Loss MSELoss SmoothL1Loss", given=[(2,), [0.0, 1.0]])
modules("CrossEntropyLoss NLLLoss", given=[ROWS, [1, 3]])
modules("MultiheadAttention HYLAAttention", 4, 2, given=[SEQUENCE] * 3)
modules("FlashAttention2 FlashAttention3", given=[HEADS] * 3)
module(nn.KLDivLoss, reduction="sum", given=[ROWS, ROWS])
module(nn.CosineSimilarity, given=[ROWS, (1, 4)])
module(nn.Bilinear, 4, 3, 2, given=[ROWS, (2, 3)])
module(nn.GroupNorm, 2, 4)
module(nn.Embedding, 5, 3, padding_idx=0, given=[[0, 4]])
module(nn.Unflatten, 1, (2, 2))
module(nn.Upsample, scale_factor=2)
module(nn.TransformerEncoderLayer, 4, 2, 8)
module(nn.TransformerDecoderLayer, 4, 2, 8, given=[SEQUENCE] * 2)
module(nn.Transformer, 4, 2, 1, 1, 8, given=[SEQUENCE] * 2)
module(nn.CapsuleEmbedding, 4, use_dg=True, given=[ROWS])
module(nn.DomainRouter, 4, 3, 2, given=[ROWS])
module(nn.ExpertCombiner, 4, 4, 2, given=[SEQUENCE, ROWS])
module(nn.MemoryRead, 4, 2, 3, given=[ROWS])
module(nn.MemoryWrite, 4, 2, 3, given=[(4,), (2,)])
module(nn.PerceiverIO, 4, 4, num_latents=2, num_heads=2, num_layers=1)
module(nn.PerceiverResampler, 4, depth=1, num_latents=2, num_heads=2)
module(nn.FlamingoFusion, 4, 4, num_visual_tokens=2, num_heads=2, given=[SEQUENCE] * 2)
module(nn.ImageBindFusion, 4, image_input_dim=4, text_input_dim=3, given=[ROWS, (2, 3)])
module(
    nn.VisionLanguageModel, 4, 4, 4, 2, num_heads=2, num_layers=1, vocab_size=5,
    given=[SEQUENCE, [[1, 2], [3, 4]]],
)  # fmt: skip
module(
    lambda: nn.SympFormerBlock(nn.MultiheadAttention(4, 2, batch_first=True), 4),
    name="SympFormerBlock",
)
module(lambda: nn.Sequential(nn.Residual(nn.Linear(4, 4)), nn.Tanh()), name="Sequential")
module(lambda: nn.utils.weight_norm(nn.Linear(4, 2)), name="weight_norm")
module(lambda: nn.utils.spectral_norm(nn.Linear(4, 2)), name="spectral_norm")

modules("IFNode LIFNode ParametricLIFNode", within=snn, step_mode="m")
modules("SynapseFilter DualTimescaleSynapse", within=snn, learnable=True)
modules("ATan FastSigmoid Sigmoid VoltageScaler STPSynapse", within=snn)
modules("LatencyEncoder TimeCell", 3, within=snn, given=[ROWS])
modules("QKAttention SpikingSelfAttention", 4, 2, within=snn, given=[HEADS])
module(snn.RateEncoder, 2, given=[[0.0, 1.0]])
module(snn.PlaceCell, 3, 4, given=[ROWS])
module(snn.TemporalWiseAttention, 4, 2, given=[(4, 2, 4)])
module(lambda: snn.SeqToANNContainer(nn.Linear(4, 2)), name="snn.SeqToANNContainer")
module(lambda: snn.MultiStepContainer(snn.LIFNode()), name="snn.MultiStepContainer")
module(vsa.LevelEncoder, 4, 32, given=[(2,)])
module(vsa.FractionalPowerEncoder, 4, 8, given=[ROWS])


def case(use, name=None):
    def register(make):
        CASES[name or make.__name__] = make, use

    return register


def disturbed(model):
    """With no parameter at zero, as after training."""
    with nn.no_grad():
        for x in model.parameters():
            x += wave(*x.shape)
    return model


def merged(layer):
    layer.merge_weights()
    return layer


def unmerging(layer):
    before = layer(wave(2, 4))
    layer.unmerge_weights()
    return before, layer(wave(2, 4)), layer.state_dict()


def adapted():
    model = nn.Sequential(nn.Linear(4, 4))
    adapters = nn.apply_lora(model, nn.LoRAConfig(rank=2, target_modules=("0",)))
    return disturbed(model), adapters


module(lambda: disturbed(nn.LoRALinear(4, 3, 2)), name="LoRALinear")
module(lambda: disturbed(nn.LoRAAttention(4, 2, 2)), name="LoRAAttention")
case(unmerging, "merged LoRALinear")(lambda: merged(disturbed(nn.LoRALinear(4, 3, 2))))
case(lambda it: (it[0](wave(2, 4)), it[1].adapter_state_dict()), "LoRAModel")(adapted)
module(nn.GumbelSoftmaxRouter, hard=True, given=[[[0.0, 99.0]]])


@case(lambda it: it.state_dict())
def containers():
    lists = nn.ModuleList([nn.ParameterList([nn.Parameter(wave(2))])])
    return nn.ModuleDict({"a": lists, "b": nn.ParameterDict({"c": nn.Parameter(wave(3))})})


@case(lambda it: [(x, x.requires_grad, type(x).__name__) for x in it] + [it[0] is it[1], it[0].tag])
def tensors():
    parameter = nn.Parameter(wave(2, 3))
    parameter.tag = "kept"
    others = wave(2, 3).T, wave(2).bfloat16(), nn.arange(3), wave(2).cpu().requires_grad_()
    return parameter, parameter, *others


@case(lambda it: [tuple(it[0]), str(it[1]), str(it[2])])
def descriptions():
    return wave(2, 3).shape, nn.device("cpu"), nn.float16


@case(lambda it: (nn.rand(3, generator=it), nn.randperm(5, generator=it)))
def generator():
    return nn.Generator().manual_seed(3)


@case(list)
def loader():
    dataset = nn.data.Subset(nn.TensorDataset(wave(5, 2)), [4, 0, 2])
    return nn.DataLoader(dataset, 2, shuffle=True, generator=nn.Generator().manual_seed(1))


def loss_of(model):
    loss = model(wave(3, 4)).square().mean()
    model.zero_grad()
    return loss


def trained(parts):
    model, optimizer, scheduler = parts
    for _ in range(2):
        (loss := loss_of(model)).backward()
        optimizer.step(**({"loss": loss} if isinstance(optimizer, optim.NLMS) else {}))
        if scheduler is not None:
            scheduler.step(*([1.0] if isinstance(scheduler, optim.ReduceLROnPlateau) else []))
    return model.state_dict(), optimizer.state_dict()["state"], optimizer.param_groups[0]["lr"]


def training(name, kind=optim.SGD, schedule=lambda optimizer: None, **options):
    def make():
        model = nn.Linear(4, 2)
        optimizer = kind(model.parameters(), lr=0.01, **options)
        return model, optimizer, schedule(optimizer)

    CASES[name] = make, trained


def scheduled(kind, *arguments, **options):
    training(kind.__name__, schedule=lambda it: kind(it, *arguments, **options), momentum=0.9)


def two_schedules(optimizer):
    return [lr_scheduler.ConstantLR(optimizer), lr_scheduler.ExponentialLR(optimizer, 0.5)]


for kind in (
    optim.Adadelta, optim.Adagrad, optim.AdamW, optim.AffectAdam, optim.HypergradientAdamW,
    optim.NLMS, optim.NaturalGradient,
):  # fmt: skip
    training(kind.__name__, kind)
training("SGD", momentum=0.9, dampening=0.5)
training("Adam", optim.Adam, amsgrad=True)
training("RMSprop", optim.RMSprop, momentum=0.5, centered=True)
training("AutoHypergradientAdamW", optim.AutoHypergradientAdamW, warmup_steps=1)
training("SequentialLR", schedule=lambda it: lr_scheduler.SequentialLR(it, two_schedules(it), [3]))
training("ChainedScheduler", schedule=lambda it: lr_scheduler.ChainedScheduler(two_schedules(it)))
scheduled(lr_scheduler.StepLR, 3)
scheduled(lr_scheduler.MultiStepLR, [1, 3])
scheduled(lr_scheduler.ExponentialLR, 0.9)
scheduled(lr_scheduler.LambdaLR, math.cosh)
scheduled(lr_scheduler.ConstantLR, total_iters=3)
scheduled(lr_scheduler.LinearLR)
scheduled(lr_scheduler.PolynomialLR, power=2)
scheduled(lr_scheduler.CosineAnnealingLR, 7)
scheduled(lr_scheduler.CosineAnnealingWarmRestarts, 3, 2)
scheduled(lr_scheduler.OneCycleLR, 0.1, 10)
scheduled(lr_scheduler.ReduceLROnPlateau, patience=1)


def scaled_step(parts):
    model, optimizer, scaler = parts
    scaler.scale(loss_of(model)).backward()
    scaler.step(optimizer)
    scaler.update()
    return model.state_dict(), scaler.state_dict()


@case(scaled_step)
def scaler():
    model = nn.Linear(4, 2)
    return model, optim.SGD(model.parameters(), 0.1), nn.GradScaler(growth_interval=2)


def learning(kind, *inputs):
    def use(parts):
        rule, weight = parts
        rule.update(weight, *(wave(*shape).round() for shape in inputs))
        return weight

    CASES[f"snn.{kind.__name__}"] = lambda: (kind(), wave(3, 4)), use


learning(snn.Hebbian, ROWS, (2, 3))
learning(snn.STDP, ROWS, (2, 3))
learning(snn.SangerGHA, ROWS)


@case(lambda it: (disturbed(it.model).state_dict(), it.penalty()))
def consolidation():
    rule = snn.EWC(nn.Linear(4, 2))
    rule.consolidate([(wave(2, 4), nn.tensor([0, 1]))])
    return rule


@case(lambda it: (it[0](wave(2, 4)), it[1].firing_rates()))
def monitor():
    network = nn.Sequential(snn.IFNode())
    return network, snn.SpikeMonitor(network)


@case(lambda it: it(wave(2, 4)))
def converted():
    network = nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.Linear(4, 2))
    return snn.Converter(T=4).convert(network, [wave(8, 4)])


@case(lambda it: (it["b"], it.lookup(it["b"])))
def item_memory():
    memory = vsa.ItemMemory(64, ops=vsa.PackedOps)
    memory.add(["a", "b"])
    return memory


def codebooks():
    return vsa.BinaryOps.from_string(list("abcdef"), DIM).split(3)


@case(lambda it: it.factorize(codebooks()[0][[1]] * codebooks()[1][[2]]).indices)
def resonator():
    return vsa.ResonatorNetwork(list(codebooks()))


@case(lambda it: it(wave(2, 4), it.relation(["image", "audio"], "text")))
def mixture():
    experts = {"hear": nn.Linear(4, 2), "see": nn.Linear(4, 2)}
    return moe.RelationalMoE(DIM, experts, {"hear": ("audio", "text"), "see": ("image", "text")})


@case(lambda it: it.validate_decision(0, {"rain": False}))
def validator():
    world = temporal.TemporalWorldModel(DIM)
    world.chain.add_rule("soak", {"rain": True}, {"wet": True})
    world.set_state(0, {"rain": True, "wet": False})
    world.advance(2)
    return temporal.TemporalDecisionValidator(world, temporal.CounterfactualReasoner(world))


@case(lambda it: (it.query_relation("Peru", "capital"), it.learn_sentence("dog bites man")))
def words():
    known = language.InstantLanguage(DIM)
    known.learn_relation("capital", [("France", "Paris"), ("Peru", "Lima")])
    return known


@case(lambda it: it.process("What does rain cause?"))
def controller():
    made = cognitive.CognitiveController(DIM)
    made.tell("Rain causes floods.")
    return made


def made_and_used(name):
    make, use = CASES[name]
    nn.manual_seed(0)
    use(made := make())
    return made


def stored(name):
    made = made_and_used(name)
    return pickle.dumps(made, 4), plain(CASES[name][1](made))


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(lzma.compress(pickle.dumps({it: stored(it) for it in CASES}, 4)))
