"""Models of the size that people train. With PyTorch's imports, this file is a PyTorch program."""

import grilly_nn as nn
import grilly_nn.functional as F

CLASSES = 1000


class Block(nn.Module):
    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.count = count  # of the heads
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.heads, self.joined = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: nn.Tensor) -> nn.Tensor:
        batch, length, width = x.shape
        query, key, value = (
            part.view(batch, length, self.count, -1).transpose(1, 2)
            for part in self.heads(self.first_norm(x)).split(width, dim=2)
        )
        attended = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.joined(attended.transpose(1, 2).reshape(batch, length, width))
        result: nn.Tensor = x + self.down(F.gelu(self.up(self.second_norm(x))))
        return result


def gpt2(small: bool) -> nn.Module:
    """The layers of GPT-2 124M, with an output layer of its own and no positions."""
    width, heads, layers, words = (48, 2, 1, CLASSES) if small else (768, 12, 12, 50304)
    blocks = [Block(width, heads) for _ in range(layers)]
    return nn.Sequential(
        nn.Embedding(words, width), *blocks, nn.LayerNorm(width), nn.Linear(width, words, False)
    )


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs)]


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            *_convolution(inputs, width, 1),
            nn.ReLU(),
            *_convolution(width, width, 3, stride),
            nn.ReLU(),
            *_convolution(width, 4 * width, 1),
        )
        projection = [] if inputs == 4 * width else _convolution(inputs, 4 * width, 1, stride)
        self.shortcut = nn.Sequential(*projection)

    def forward(self, x: nn.Tensor) -> nn.Tensor:
        return F.relu(self.main(x) + self.shortcut(x))


def resnet50(small: bool) -> nn.Module:
    stages = [(8, 1)] if small else [(64, 3), (128, 4), (256, 6), (512, 3)]
    inputs = stages[0][0]
    layers = [*_convolution(3, inputs, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    for stage, (width, blocks) in enumerate(stages):
        for block in range(blocks):
            layers.append(Bottleneck(inputs, width, 2 if stage and not block else 1))
            inputs = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, CLASSES))


class Lstm(nn.Module):
    def __init__(self, small: bool) -> None:
        super().__init__()
        width = 16 if small else 512
        self.embedding, self.output = nn.Embedding(CLASSES, width), nn.Linear(width, CLASSES)
        self.layers = nn.LSTM(width, width, 2, batch_first=True)

    def forward(self, tokens: nn.Tensor) -> nn.Tensor:
        result: nn.Tensor = self.output(self.layers(self.embedding(tokens))[0])
        return result
