"""Draws the text of an expression of a given shape, from each kind of pending value."""

import inspect
import math
from collections import defaultdict

import numpy as np

EDGES = ["wrap", "edge", "reflect", "symmetric", "constant"]


def replaced(shape, axis, extent):
    return (*shape[:axis], extent, *shape[axis + 1 :])


def subscript(parts):
    return f"[{', '.join(parts) or '...'}]"


class Expressions:
    """Every expression has the program's dtype, and no part of one has over `most_elements`."""

    def __init__(self, random, dtype, most_elements, arrays):
        self.random, self.dtype, self.most_elements = random, np.dtype(dtype), most_elements
        self.arrays = arrays  # NumPy's, by name, the newest last
        self.decks = defaultdict(list)
        self.kinds = {
            self.arithmetic: 8,
            self.choice: 1,
            self.conversion: 1,
            self.repeated: 2,
            self.sliced: 2,
            self.transposed: 1,
            self.reshaped: 2,
            self.spread: 1,
            self.rolled: 2,
            self.padded: 2,
            self.tiled: 1,
            self.joined: 2,
            self.gathered: 2,
            self.folded: 1,
            self.centred: 1,
            self.product: 0.2,
            self.fetched: 0.2,
        }

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *choices):
        """Each place in the source deals from a deck, so that few draws reach every choice."""
        caller = inspect.currentframe().f_back
        deck = self.decks[caller.f_code, caller.f_lasti, len(choices)]
        if not deck:
            deck += self.random.sample(range(len(choices)), len(choices))
        return choices[deck.pop()]

    def number(self):
        return self.random.randint(2, 5)

    def any(self, shape, depth):
        """It may be a view of a variable."""
        if depth <= 0 or math.prod(shape) > self.most_elements:
            return self.leaf(shape)
        while True:
            (kind,) = self.random.choices(list(self.kinds), list(self.kinds.values()))
            if text := kind(shape, depth - 1):
                return text

    def new(self, shape, depth):
        """It shares no memory, as whether a reshape does depends on layouts that may differ."""
        while True:
            (kind,) = self.random.choices(list(self.kinds), list(self.kinds.values()))
            is_view = kind in (self.sliced, self.transposed, self.reshaped, self.spread)
            if text := kind(shape, depth - 1):
                return f"({text} + {self.number()})" if is_view else text

    def leaf(self, shape):
        turns = {name: self.random.random() / at for at, name in enumerate(self.arrays, 1)}
        names = sorted(turns, key=turns.get)
        if self.chance(0.7):
            names.sort(key=lambda name: self.arrays[name].shape != shape)
        for name in names if self.chance(0.93) else []:
            if text := self.fitted(name, self.arrays[name].shape, shape):
                is_ours = self.arrays[name].dtype == self.dtype
                return text if is_ours else f"{text}.astype('{self.dtype}')"
        return self.created(shape)

    def created(self, shape):
        if self.chance(0.8):
            return self.upload(shape)
        positions = f"(xp.arange({math.prod(shape)}) % 7).astype('{self.dtype}').reshape({shape})"
        return self.one_of(positions, f"xp.full({shape}, {self.number()}, '{self.dtype}')")

    def upload(self, shape, dtype=None):
        return f"data({shape}, '{dtype or self.dtype}', {self.random.randrange(100)})"

    def fitted(self, text, own, shape):
        """A view of `text`, or a reshaped copy, that has `shape`."""
        if own == shape and self.chance(0.8):
            return text
        if len(own) > 1 and own[::-1] == shape and self.chance(0.6):
            return f"{text}.T"
        if len(own) >= len(shape) and all(map(int.__ge__, own[::-1], shape[::-1])):
            picks = [str(self.random.randrange(extent)) for extent in own[: len(own) - len(shape)]]
            return text + subscript([*picks, *map(self.slice_of, own[len(picks) :], shape)])
        if math.prod(own) >= math.prod(shape):
            run = self.slice_of(math.prod(own), math.prod(shape))
            return f"{text}.reshape(-1)[{run}].reshape({shape})"
        fits = all(one in (1, wanted) for one, wanted in zip(own[::-1], shape[::-1], strict=False))
        return f"xp.broadcast_to({text}, {shape})" if fits and len(own) <= len(shape) else None

    def slice_of(self, extent, length):
        step = 2 if 2 * length - 1 <= extent and self.chance(0.2) else 1
        reach = (length - 1) * step + 1
        start = self.one_of(0, extent - reach, self.random.randint(0, extent - reach))
        if self.chance(0.15):
            return f"{start + reach - 1}:{start - 1 if start else ''}:{-step}"
        return f"{start}:{start + reach}" + (":2" if step == 2 else "")

    def axis_of(self, shape):
        return self.random.randrange(len(shape))

    def shape_like(self, shape):
        """One of the same size."""
        size = math.prod(shape)
        last = self.random.choice([one for one in range(2, 41) if size % one == 0] or [1])
        return self.one_of(shape[::-1], (size // last, last), (size // last, last), (size,))

    def mask(self, shape, depth=0):
        return f"({self.any(shape, depth)}.real {self.one_of('>', '<=')} {self.one_of(0, 1, 2)})"

    def indices(self, shape, extent):
        uploaded = f"places({shape}, {extent}, {self.random.randrange(100)})"
        computed = f"(xp.arange({math.prod(shape)}).reshape({shape}) * 7 % {extent})"
        return self.one_of(uploaded, uploaded, computed)

    def fold(self, text, axes, keepdims=False):
        name = self.one_of("sum", "sum", "max", "min") if self.dtype.kind != "c" else "sum"
        dtype = f", dtype='{self.dtype}'" if name == "sum" else ""
        return f"{text}.{name}({axes}{dtype}{', keepdims=True' if keepdims else ''})"

    # The kinds. Each gives None if it cannot have the shape.

    def arithmetic(self, shape, depth):
        left = self.any(shape, depth)
        right = (
            self.number() if self.chance(0.3) else self.any(shape, self.random.randint(0, depth))
        )
        return f"({left} {self.one_of('+', '-', '*')} {right})"

    def choice(self, shape, depth):
        return f"xp.where({self.mask(shape)}, {self.any(shape, depth)}, {self.leaf(shape)})"

    def conversion(self, shape, depth):
        text = self.any(shape, depth)
        if self.dtype.kind not in "iu":
            wider = "complex128" if self.dtype.kind == "c" else "float64"
            return f"({text}.astype('{wider}') * 3).astype('{self.dtype}')"
        if shape and self.chance(0.5):
            other = self.one_of("uint8", f"uint{8 * self.dtype.itemsize}")
            return f"({text}.copy().view('{other}') // 3).copy().view('{self.dtype}')"
        return f"({text}.astype('{self.one_of('int8', 'int64')}') * 3).astype('{self.dtype}')"

    def repeated(self, shape, depth):
        """Subexpressions that are equal, or equal but for a number."""
        text, first = self.any(shape, min(depth, 1)), self.number()
        second = self.one_of(first, first + 1)
        return f"(({text} + {first}) * 2 - ({text} {self.one_of('+', '+', '*')} {second}))"

    def sliced(self, shape, depth):
        whole = tuple(extent + self.one_of(0, 1, 2, extent) for extent in shape)
        if shape and math.prod(whole) <= self.most_elements:
            return self.any(whole, depth) + subscript(list(map(self.slice_of, whole, shape)))

    def transposed(self, shape, depth):
        order = self.random.sample(range(len(shape)), len(shape))
        own = tuple(shape[order.index(axis)] for axis in range(len(shape)))
        return len(shape) > 1 and f"{self.any(own, depth)}.transpose({order})"

    def reshaped(self, shape, depth):
        return f"{self.any(self.shape_like(shape), depth)}.reshape({shape})"

    def spread(self, shape, depth):
        if not shape:
            return None
        line = self.any(replaced(shape, self.axis_of(shape), 1), depth)
        element = f"{self.upload((3,))}[1:2]"
        return f"xp.broadcast_to({self.one_of(line, line, element)}, {shape})"

    def rolled(self, shape, depth):
        if not shape:
            return None
        text = self.any(shape, depth)
        axis = self.one_of(None, *[self.axis_of(shape)] * 3)
        for _ in range(self.one_of(1, 1, 2)):
            text = f"xp.roll({text}, {self.one_of(1, -1, 3, -50)}, {axis})"
        return text

    def padded(self, shape, depth):
        widths = []
        for extent in shape:
            added = min(self.one_of(0, 2, 3, extent - 3 if extent > 3 else 0), extent - 1)
            before = self.random.randint(0, added)
            widths.append((before, added - before))
        own = tuple(extent - sum(pair) for extent, pair in zip(shape, widths, strict=True))
        return shape and f"xp.pad({self.any(own, depth)}, {widths}, '{self.one_of(*EDGES)}')"

    def tiled(self, shape, depth):
        counts = [self.one_of(*[n for n in (1, 2, 3, 4) if extent % n == 0]) for extent in shape]
        own = tuple(map(int.__floordiv__, shape, counts))
        return own != shape and f"xp.tile({self.any(own, depth)}, {counts})"

    def joined(self, shape, depth):
        axis = self.axis_of(shape) if shape else 0
        if not shape or shape[axis] == 1:
            return None
        if shape[axis] <= 4:
            parts = [self.any(shape[:axis] + shape[axis + 1 :], depth) for _ in range(shape[axis])]
            return f"xp.stack([{', '.join(parts)}], {axis})"
        cuts = sorted(self.random.sample(range(1, shape[axis]), self.one_of(1, 1, 2)))
        lengths = np.diff([0, *cuts, shape[axis]]).tolist()
        parts = [self.any(replaced(shape, axis, length), depth) for length in lengths]
        return f"xp.concatenate([{', '.join(parts)}], {axis})"

    def gathered(self, shape, depth):
        if not shape:
            return None
        axis = self.axis_of(shape)
        if self.chance(0.6):
            key = [":"] * axis + [self.indices(shape[axis : axis + 1], shape[axis])]
        else:
            key = [self.indices(shape, extent) for extent in shape]
        return self.any(shape, depth) + subscript(key)

    def folded(self, shape, depth):
        room = self.most_elements // math.prod(shape)
        if room < 2 or len(shape) > 2:
            return None
        wholes = [(array.shape, None) for array in self.arrays.values() if not shape] + [
            (array.shape, axis)
            for array in self.arrays.values()
            for axis in range(array.ndim)
            if array.shape[:axis] + array.shape[axis + 1 :] == shape
        ]
        axis = self.random.randint(0, len(shape))
        made_up = (*shape[:axis], min(self.one_of(3, 14, 40), room), *shape[axis:]), axis
        whole, axis = self.random.choice(wholes or [made_up])
        return self.fold(self.any(whole, depth), axis)

    def centred(self, shape, depth):
        """A reduction that is broadcast back, as in a softmax."""
        if shape:
            text = self.any(shape, min(depth, 1))
            return f"({text} - {self.fold(text, self.axis_of(shape), keepdims=True)})"

    def product(self, shape, depth):
        inner = self.one_of(5, 16, 40)
        if len(shape) == 2 and inner * max(shape) <= self.most_elements:
            return f"({self.any((shape[0], inner), depth)} @ {self.leaf((inner, shape[1]))})"

    def fetched(self, shape, depth):
        """A kernel that is never pending itself, and reads a pending value."""
        if not shape:
            return None
        text, axis = self.any(shape, depth), self.axis_of(shape)
        positions = f"{text}.real.argmax({axis}, keepdims=True) % 5"
        return self.one_of(
            f"{text}.cumsum({axis}, '{self.dtype}')",
            f"({self.leaf(shape)} - ({positions}).astype('{self.dtype}'))",
        )
