"""Each module learns a task that a control without its mechanism cannot.

A task takes whether it is the control. It returns the modules to train, and a function that draws
a new batch and gives logits and labels. The score is the accuracy on batches not seen before.
"""

import numpy as np
import pytest

import grilly_nn as nn
from support import running_in

F = nn.functional
BATCH = 32
# New latents are so small that they attend evenly to quieter input, which is a plateau.
LOUD = 20


def normal(*shape):
    return nn.randn(BATCH, *shape)


def bits(*shape):
    return nn.randint(2, (BATCH, *shape))


def signs(labels, width):
    return (2.0 * labels - 1)[..., None] + 0.1 * nn.randn(*labels.shape, width)


def table(control):
    """Tokens that pair each row with a class, and the classes. The control's tokens are their
    mean: what uniform attention would see, which is the same for every table.
    """
    classes = normal(3).argsort()
    tokens = nn.cat([nn.eye(3).expand(BATCH, -1, -1), F.one_hot(classes, 3).float()], -1)
    return tokens.mean(1, keepdim=True).expand_as(tokens) if control else tokens, classes


def capsule(control):
    """One bit is in the embedding, and the other in the cognitive features."""
    layer, head = nn.CapsuleEmbedding(4, 8, 6, True, 32, 0.25), nn.Linear(32, 4)

    def batch():
        first, second = bits(), bits()
        return head(
            layer(signs(first, 4), None if control else signs(second, 2))
        ), 2 * first + second

    return [layer, head], batch


def fnet(control):
    """The first position tells the bit at the last."""
    embed, head = nn.Linear(1, 4), nn.Linear(4, 2)
    mix = nn.Identity() if control else nn.FNetMixing()

    def batch():
        labels = bits(4)
        return head(mix(embed(signs(labels, 1)) * nn.eye(4))[:, 0]), labels[:, -1]

    return [embed, head], batch


def hyla(control):
    """Each query looks up its row's class."""
    embed, head, layer = nn.Linear(6, 16), nn.Linear(16, 3), nn.HYLAAttention(16, 4)
    queries = nn.Embedding(3, 16)

    def batch():
        tokens, classes = table(control)
        x = embed(tokens)
        return head(layer(queries.weight.expand(BATCH, -1, -1), x, x)[0]), classes

    return [embed, head, layer, queries], batch


def flash(control):
    queries = nn.Embedding(3, 6)

    def batch():
        tokens, classes = table(control)
        return nn.FlashAttention3()(queries.weight.expand_as(tokens), tokens, tokens)[
            ..., 3:
        ], classes

    return [queries], batch


def sympformer(control):
    """One bit is at another position, and the other in the momentum."""
    block = nn.SympFormerBlock(nn.MultiheadAttention(8, 2, batch_first=True), 8)
    head, pattern = nn.Linear(8, 4), nn.randn(2, 8)

    def batch():
        first, second = bits(1), bits(1)
        x = nn.cat([nn.zeros(BATCH, 1, 8), signs(first, 8) * pattern[0]], 1)
        momentum = None if control else (signs(second, 8) * pattern[1]).expand_as(x)
        return head(block(x, momentum)[0][:, :1]), 2 * first + second

    return [block, head], batch


def perceiver(control):
    """Each output tells its query's own bit and, through the latents, the first row's class."""
    model, head = nn.PerceiverIO(6, 16, 2, 2, 1, 0.0), nn.Linear(16, 6)
    queries = nn.Embedding(2, 16)

    def batch():
        (tokens, classes), asked = table(control), bits(2)
        return head(model(LOUD * (tokens - 1 / 3), queries(asked))), 2 * classes[:, :1] + asked

    return [model, head, queries], batch


def resampler(control):
    """The latents report the first row's class."""
    embed, model, head = nn.Linear(6, 16), nn.PerceiverResampler(16, 1, 2, 2), nn.Linear(16, 3)

    def batch():
        tokens, classes = table(control)
        return head(model(embed(LOUD * (tokens - 1 / 3))).mean(1)), classes[:, 0]

    return [embed, model, head], batch


def flamingo(control):
    """One bit is in the text and the other in the picture. The control's gate stays closed."""
    fusion, head = nn.FlamingoFusion(4, 8, 2, 2), nn.Linear(8, 4)
    fusion.resampler = nn.PerceiverResampler(4, 1, 2, 2)
    fusion.attn_gate.requires_grad_(not control)

    def batch():
        seen, said = bits(1), bits(1)
        return head(fusion(signs(seen, 4), signs(said, 8))), 2 * seen + said

    return [fusion, head], batch


def vision_language(control):
    """The last position tells the first token and the picture. The control's gate stays closed."""
    model = nn.VisionLanguageModel(4, 8, 16, 2, 2, 1, 4)
    model.resampler = nn.PerceiverResampler(4, 1, 2, 2)
    model.layers[0].gate.requires_grad_(not control)

    def batch():
        seen, ids = bits(1), bits(3)
        return model(signs(seen, 4), ids)[:, -1], 2 * seen[:, 0] + ids[:, 0]

    return [model], batch


def learned_bank(control):
    """The bank learns the parity of two bits. The control reads every slot alike."""
    reader = nn.MemoryRead(2, 2, 16, 1e6 if control else 0.1)

    def batch():
        pair = bits(2)
        return reader(signs(pair, 1)[..., 0]), pair.sum(1) % 2

    return [reader], batch


def written_bank(control):
    """Keys are learned through the writes, so that each query finds a class that was just stored.
    The control reads the same bank, but without the history of the writes.
    """
    writer, keys = nn.MemoryWrite(3, 3, 3), nn.Embedding.from_pretrained(nn.zeros(3, 3), False)
    reader = nn.MemoryRead(3, 3, 3).share_bank(writer)

    def batch():
        classes, memory = nn.randperm(3), None
        for key, value in zip(keys.weight, F.one_hot(classes, 3).float(), strict=True):
            memory = writer(key, value, memory=memory)
        return reader(nn.eye(3), None if control else memory), classes

    return [keys], batch


def aggregate(control):
    """Scores pick the first row's class. The control takes the mean."""
    score, combine = nn.Linear(6, 1), nn.MemoryContextAggregate(3)

    def batch():
        tokens, classes = table(False)
        return combine(tokens[..., 3:], None if control else score(tokens)[..., 0]), classes[:, 0]

    return [score], batch


def experts(route, modules):
    """The domain decides whether a bit is flipped, which no fixed mix of linear experts can do."""
    both, combiner = nn.Linear(2, 4), nn.ExpertCombiner(2, 2, 2)

    def batch():
        domain, bit = bits(), bits()
        outputs = both(signs(bit, 2)).unflatten(-1, (2, 2))
        return combiner(outputs, route(signs(domain, 3))), domain ^ bit

    return [both, combiner, *modules], batch


def domain_router(control):
    router, even = nn.DomainRouter(3, 2, 2), nn.full((BATCH, 2), 0.5)
    return experts(lambda x: router(probabilities=even) if control else router(x), [router])


def gumbel_router(control):
    """The control's choice has no gradient, so its logits stay equal."""
    logits, router = nn.Linear(3, 2, bias=False), nn.GumbelSoftmaxRouter(hard=True)
    nn.init.zeros_(logits.weight)
    return experts(
        lambda x: router(logits(x)).detach() if control else router(logits(x)), [logits, router]
    )


def train(modules, loss_of_batch, steps, rate):
    optimizer = nn.optim.Adam(modules.parameters(), rate)
    for _ in range(steps):
        optimizer.zero_grad()
        if (loss := loss_of_batch()).requires_grad:
            loss.backward()
        optimizer.step()
    modules.eval()


def accuracy(task, control, steps, rate, seed=0):
    nn.manual_seed(seed)
    modules, batch = task(control)

    def flattened():
        logits, labels = batch()
        return logits.flatten(0, -2), labels.flatten()

    train(nn.ModuleList(modules), lambda: F.cross_entropy(*flattened()), steps, rate)
    with nn.no_grad():
        hits = [(x.argmax(-1) == y).numpy() for x, y in (flattened() for _ in range(16))]
    return np.mean(hits)


TASKS = [
    (capsule, 40, 0.05),
    (fnet, 60, 0.05),
    (hyla, 45, 0.02),
    (flash, 20, 0.1),
    (sympformer, 50, 0.03),
    (perceiver, 50, 0.01),
    (resampler, 50, 0.01),
    (flamingo, 30, 0.03),
    (vision_language, 35, 0.015),
    (learned_bank, 50, 0.05),
    (written_bank, 20, 0.1),
    (aggregate, 20, 0.1),
    (domain_router, 50, 0.05),
    (gumbel_router, 50, 0.05),
]


@pytest.mark.parametrize(("task", "steps", "rate"), TASKS, ids=[it[0].__name__ for it in TASKS])
def test_learns_what_its_control_cannot(task, steps, rate):
    with running_in("cpu"):
        assert accuracy(task, False, steps, rate) > 0.95
        assert accuracy(task, True, steps, rate) < 0.65


@pytest.mark.parametrize("with_audio", [True, False])
def test_images_bind_text_to_audio_that_it_was_never_paired_with(with_audio):
    with running_in("cpu"):
        nn.manual_seed(0)
        model, views = nn.ImageBindFusion(16, 8, 8, 8), nn.randn(3, 4, 8)

        def features(count):
            return (nn.randn(count, 4) @ views)[: 2 + with_audio]

        train(model, lambda: model(*features(64))[1], 80, 0.02)
        embeddings, _ = model(*(nn.randn(50, 4) @ views))
        nearest = (embeddings["text"] @ embeddings["audio"].T).argmax(-1)
        found = (nearest == nn.arange(50)).float().mean().item()
        assert found > 0.9 if with_audio else found < 0.2
