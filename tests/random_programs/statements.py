"""A state machine that writes a program. Its state is NumPy's after the statements so far."""

import math
import random
import textwrap

import numpy as np

from random_programs.expressions import Expressions, replaced, subscript
from random_programs.running import InNumPy

# Floats hold whole numbers up to these, so that no order of summing them rounds.
LARGEST = {"float16": 2**8, "float32": 2**16, "complex64": 2**16, "float64": 2**30}
MOST_NAMES = 5
FOCUS_WEIGHT = 50


class Writer:
    """Each rule gives the text of a step. Variables are `a0` and so on, and exports `e0`.

    `focus` names rules and kinds of expression that are drawn far more often than the others.
    """

    def __init__(self, seed, shape, dtype, focus=()):
        self.random = random.Random(seed)
        self.shape, self.dtype = shape, np.dtype(dtype)
        self.steps, self.numpy, self.arrays = [], InNumPy(), {}
        self.draw = Expressions(self.random, dtype, 3 * math.prod(shape), self.arrays)
        self.chance, self.one_of = self.draw.chance, self.draw.one_of
        self.rules = {
            self.define: 6,
            self.share: 2,
            self.renew: 2,
            self.siblings: 1,
            self.mismatched: 0.5,
            self.softmax: 0.5,
            self.layer: 0.3,
            self.write: 5,
            self.write_converted: 1,
            self.shift: 2,
            self.write_and_keep: 2,
            self.edges: 2,
            self.components: 1,
            self.component: 1,
            self.write_masked: 2,
            self.write_indexed: 0.5,
            self.upload: 1,
            self.view: 2,
            self.element: 1,
            self.select: 1,
            self.misfit: 0.5,
            self.long_formula: 0.2,
            self.many_operands: 0.2,
            self.loop: 0.5,
            self.jitted: 0.7,
            self.read: 2,
            self.launch: 2,
            self.export: 0.7,
            self.use_export: 2,
            self.drop: 1,
            self.evict: 1,
        }
        for weights in (self.rules, self.draw.kinds):
            weights.update({rule: FOCUS_WEIGHT for rule in weights if rule.__name__ in focus})
        self.take(f"a0 = {self.draw.upload(shape)}\na1 = {self.draw.upload(shape)}")

    def program(self, length):
        while len(self.steps) < length:
            if step := self.one_rule(self.rules):
                self.take(step)
        last = [f"see({name})" for name in [*reversed(self.arrays), *self.exports()]]
        return self.steps + last

    def one_rule(self, rules):
        return self.random.choices(list(rules), list(rules.values()))[0]()

    def take(self, step):
        """Keeps the step, unless it would leave a result to the order of a sum."""
        self.numpy.run(step)
        made = {
            name: value
            for name, value in self.numpy.variables.items()
            if name[0] == "a" and name[1:].isdigit()
        }
        if not all(map(is_exact, [*made.values(), *self.numpy.seen])):
            self.numpy = InNumPy()
            for earlier in self.steps:
                self.numpy.run(earlier)
            made = {name: self.numpy.variables[name] for name in self.arrays}
        else:
            self.steps.append(step)
        self.numpy.seen.clear()
        newest_last = sorted(made, key=lambda name: (f"{name} =" in step, name in self.arrays))
        self.arrays.clear()
        self.arrays.update({name: made[name] for name in newest_last})

    def exports(self):
        return [name for name in ("e0", "e1") if name in self.numpy.variables]

    def name(self):
        """To assign to, which may drop an array. `a0` keeps the program's shape, in C order."""
        return f"a{self.random.randrange(1, MOST_NAMES)}"

    def variable(self):
        """One that can be written to, and its shape."""
        names = [name for name, array in self.arrays.items() if array.ndim]
        name = self.one_of(*names, *names[-2:], "a0")
        return name, self.arrays[name].shape

    def value(self, shape):
        return self.draw.new(shape, self.one_of(1, 2, 2, 3))

    def box(self, shape):
        """A key for a part of an array, and the part's shape."""
        style = self.one_of("whole", "inside", "inside", "edge", "any")
        lengths = {
            "whole": shape,
            "inside": [max(extent - self.one_of(0, 1, 2), 1) for extent in shape],
            "edge": replaced(shape, self.draw.axis_of(shape), 1),
            "any": [self.random.randint(1, extent) for extent in shape],
        }[style]
        return subscript(list(map(self.draw.slice_of, shape, lengths))), tuple(lengths)

    def target(self):
        name, shape = self.variable()
        if self.chance(0.15):
            name, shape = f"{name}.T", shape[::-1]
        elif self.chance(0.2):
            shape = self.draw.shape_like(self.shape)
            name = f"a0.reshape({shape})"
        key, lengths = self.box(shape)
        return name + key, lengths

    # The rules. Each gives nothing if it does not apply.

    def define(self):
        shape = self.one_of(self.shape, self.shape, self.variable()[1], self.shape[1:])
        return f"{self.name()} = {self.value(shape)}"

    def share(self):
        """A named intermediate, which two values use in different places."""
        first, second = self.random.sample(range(1, MOST_NAMES), 2)
        uses = [self.draw.fitted(f"a{first}", self.shape, self.shape), f"a{first}"]
        if self.chance(0.5):
            uses[0] = f"xp.roll(a{first}, 1, {self.draw.axis_of(self.shape)})"
        dear = f"xp.sign({self.value(self.shape)}.real) * {self.draw.leaf(self.shape)} - a0"
        return f"a{first} = {dear}\na{second} = {' - '.join(uses)}\nsee(a{second})"

    def renew(self):
        """The old array dies, so that its memory may be reused."""
        name, _ = self.variable()
        moved = self.one_of(name, name, f"{name}[::-1]", f"xp.roll({name}, 1, 0)")
        kept = self.one_of("", "", f"kept = {name} - 1\n")
        return (
            f"{name} = {name} + 1\nevaluate({name})\n{kept}{name} = {moved} * 2 - {name}\n"
            f"evaluate({name})" + ("\nsee(kept)" if kept else "")
        )

    def siblings(self):
        name, shape = self.variable()
        axes = [None, *range(len(shape)), *([(0, 1)] if len(shape) > 2 else [])]
        first, second = self.random.sample(range(1, MOST_NAMES), 2)
        axis = self.one_of(*axes)
        folds = [
            self.draw.fold(f"({name} * {self.draw.leaf(shape)})", axis),
            self.draw.fold(self.one_of(name, f"{name}.T"), self.one_of(axis, axis, axes[-1])),
        ]
        return f"a{first}, a{second} = {', '.join(folds)}\nsee(a{self.one_of(first, second)})"

    def mismatched(self):
        """Reductions that look as if they could share a kernel with what reads them."""
        name, shape = self.variable()
        if len(shape) < 2 or shape[-1] < 3:
            return None
        first, second = (self.draw.fold(text, -1) for text in (name, f"({name} - 1)"))
        shorter = self.draw.fold(f"{name}[..., 2:]", -1, keepdims=True)
        return f"see({self.one_of(f'{first}[::-1] - {second}', f'{name} - {shorter}')})"

    def softmax(self):
        """Two reductions, of which the second needs the first."""
        name, shape = self.variable()
        axis, result = self.draw.axis_of(shape), self.name()
        return (
            f"top = {self.draw.fold(name, axis, keepdims=True)}\nshifted = {name} - top\n"
            f"{result} = shifted + {self.draw.fold('shifted', axis, keepdims=True)}\n"
            f"see({result})\nsee({self.one_of('top', 'shifted')})\ndel top, shifted"
        )

    def layer(self):
        """A product with an epilogue."""
        shape = self.shape[-2:] if len(self.shape) > 1 else (8, 12)
        if product := self.draw.product(shape, 0):
            moved = self.one_of("kept", "kept", "kept.T", "kept[::-1]")
            bias = self.draw.leaf(shape[:1] if moved == "kept.T" else shape[1:])
            name = self.name()
            tail = self.one_of(f"del kept\nsee({name})", f"see({name})\nsee(kept)\ndel kept")
            return f"kept = {product}\n{name} = xp.add({moved}, {bias}, order='C')\n{tail}"

    def write(self):
        target, shape = self.target()
        value = self.one_of(self.draw.number(), self.draw.leaf(shape), *[self.value(shape)] * 3)
        return self.one_of(
            f"{target} = apart({value})",
            f"{target} = apart({value})",
            f"{target} {self.one_of('+=', '-=', '*=')} apart({value})",
            f"xp.subtract({value}, {target}, out={target}, casting='unsafe')",
        )

    def write_converted(self):
        """The value has another dtype, or the target is seen as one."""
        target, shape = self.target()
        if self.dtype.kind not in "iu":
            return f"{target}.real[...] = {self.draw.mask(shape, 1)}"
        width = self.one_of(1, self.dtype.itemsize)
        key, _ = self.box((*self.shape[:-1], self.shape[-1] * self.dtype.itemsize // width))
        return self.one_of(
            f"{target} = {self.value(shape)}.astype('{self.one_of('int8', 'int64')}')",
            f"a0.view('uint{8 * width}'){key} {self.one_of('=', '^=')} {self.draw.number()}",
        )

    def shift(self):
        """A write that overlaps its source."""
        name, shape = self.variable()
        key, lengths = self.box(shape)
        source = name + subscript(list(map(self.draw.slice_of, shape, lengths)))
        return f"{name}{key} {self.one_of('=', '+=')} apart({source}{self.one_of('', ' * 2')})"

    def write_and_keep(self):
        """The value outlives the write, and its target is then written again."""
        target, shape = self.target()
        return (
            f"kept = {target} * 2 - {self.draw.leaf(shape)}\n{target} = kept\n"
            f"{self.one_of('', f'{target} += 1')}\nsee(kept)\ndel kept"
        )

    def edges(self):
        """Small writes in a row, as for boundary conditions."""
        name, shape = self.variable()
        lines = []
        for _ in range(self.one_of(2, 4, 8)):
            axis = self.draw.axis_of(shape)
            places = [self.one_of(0, -1, self.random.randrange(shape[axis])) for _ in range(2)]
            target, source = (name + subscript([":"] * axis + [str(at)]) for at in places)
            other = self.draw.leaf(shape[:axis] + shape[axis + 1 :])
            values = [source, other, self.draw.number()] + [f"{target}[::-1]"] * (len(shape) > 1)
            lines.append(f"{target} = apart({self.one_of(*values)})")
        if self.chance(0.3):
            lines.insert(self.random.randrange(len(lines)), f"kept = {name} + 1")
            lines.append(f"{name}[...] -= kept")
        return "\n".join(lines)

    def components(self):
        """Writes that together make up most of an array, or all of a new one."""
        name, shape = self.variable()
        axis = shape.index(min(shape))
        count = min(shape[axis], 3)
        target, lines = self.one_of(name, name, "kept"), []
        ends = [shape[axis] * part // count for part in range(count + 1)]
        for part in self.random.sample(range(count), count):
            key = subscript([":"] * axis + [f"{ends[part]}:{ends[part + 1]}"])
            own = replaced(shape, axis, ends[part + 1] - ends[part])
            value = f"xp.roll({name}{key}, {part + 1}, {axis - 1}) - {self.draw.leaf(own)}"
            lines.append(f"{target}{key} = {value}")
        if target == "kept":
            new = f"kept = xp.empty({shape}, '{self.dtype}')"
            lines = [new, *lines, f"{self.name()} = kept", "del kept"]
        return "\n".join(lines)

    def component(self):
        """A write to one place of the last axis, while the old contents are still wanted."""
        target = f"a0[..., {self.random.randrange(self.shape[-1])}]"
        moved = f"xp.roll({target}, 1)" if len(self.shape) > 1 else target
        return self.one_of(
            f"{target} = {moved} * 2\nsee(a0)",
            f"kept = a0 - 1\n{target} = {self.value(self.shape[:-1])}\nsee(a0)\nsee(kept)",
        )

    def write_masked(self):
        name, shape = self.variable()
        mask = self.draw.mask(shape[: self.one_of(1, len(shape), len(shape))])
        other = f"({self.draw.leaf(shape)} + 1)"
        return self.one_of(
            f"{name}[{mask}] = {self.draw.number()}",
            f"mask = {mask}\n{name}[mask] += {self.draw.number()}",
            f"mask = {mask}\n{name}[mask] = {other}[mask] * 2 - {name}[mask]",
            f"{name}[{mask}] = {other}[{mask}] + 1",
        )

    def write_indexed(self):
        name, shape = self.variable()
        order = f"(xp.arange({shape[0]})[::-1] + 1) % {shape[0]}"
        places = self.draw.indices(shape[:1], shape[0])
        return self.one_of(
            f"{name}[{order}] = apart({self.value(shape)})",
            f"xp.add.at({name}, {places}, 1)",
            f"{name}[{order}] += 1",
            f"{name}[{places}] = {self.draw.number()}",
        )

    def upload(self):
        is_whole = self.dtype.kind in "iu"
        dtype = self.one_of(self.dtype, self.dtype, "int8" if is_whole else self.dtype)
        return f"{self.name()} = {self.draw.upload(self.shape, dtype)}"

    def view(self):
        return f"{self.name()} = {self.target()[0]}"

    def element(self):
        name, shape = self.variable()
        element = name + subscript([str(self.random.randrange(extent)) for extent in shape])
        return f"kept = {element}\n{element} = {self.draw.number()}\n{self.name()} = kept"

    def select(self):
        """A selection outlives changes to its array and to its mask."""
        name, shape = self.variable()
        # Those of a shifted mask are as many, and must not be taken for the same.
        key = self.one_of("mask", "xp.roll(mask, 1)")
        use = self.one_of(f"{name}[{key}] = kept", f"kept = kept + {name}[{key}]", "mask[0] = True")
        return (
            f"mask = {self.draw.mask(shape)}\nkept = {name}[mask] * 2\n{self.write()}\n"
            f"{use}\nsee(kept)\ndel kept"
        )

    def misfit(self):
        """A bad index is reported even if its element is never wanted."""
        name, shape = self.variable()
        gather = f"({name} + 1)[xp.arange({shape[0]}) + 1]"
        use = self.one_of(gather, f"evaluate({gather}[:1] * 2)", f"evaluate({gather} * 2)")
        return f"with out_of_bounds():\n    {use}"

    def long_formula(self):
        name, shape = self.variable()
        step = self.one_of(
            f"{self.draw.leaf(shape)} - kept", "kept[::-1] - 1", "xp.roll(kept, 1) + 1"
        )
        return (
            f"kept = {name}\nfor _ in range({self.one_of(12, 300, 700)}):\n    kept = {step}\n"
            f"see({self.one_of('kept', self.draw.fold('kept', 0))})\ndel kept"
        )

    def many_operands(self):
        """More than a kernel can load, or than a small device can hold."""
        parts = (
            f"data({self.shape}, '{self.dtype}', seed) for seed in range({self.one_of(24, 100)})"
        )
        return f"parts = [{parts}]\n{self.name()} = sum(parts[1:], a0)\nsynchronize()\ndel parts"

    def body(self):
        """Steps that leave the variables their shapes, so that they can be repeated."""
        rules = [self.write, self.shift, self.edges, self.write_indexed]
        # A selection from an exported array needs a wait, which a recording cannot make.
        rules += [] if self.exports() else [self.write_masked]
        return "\n".join(self.one_of(*rules)() for _ in range(self.one_of(1, 2, 3)))

    def loop(self):
        return f"for _ in range({self.one_of(3, 10)}):\n{textwrap.indent(self.body(), '    ')}"

    def jitted(self):
        """Between its calls, pending values come to read what it writes."""
        name, shape = self.variable()
        inner = f"{self.body()}\nfirst = {self.value(shape)}\nevaluate(first)\n"
        inner += f"first = first * 2 - given\nreturn first, {self.value(shape)}"
        return (
            f"@jit\ndef function(given):\n{textwrap.indent(inner, '    ')}\n"
            f"results = []\nfor turn in range(3):\n    results.append({name} - 1)\n"
            f"    results += function({name} + turn)\n    {name}[0] = turn\n"
            "for result in results:\n    see(result)\ndel results, result"
            + self.one_of("", ", function")
        )

    def read(self):
        name = self.one_of(*self.arrays)
        return f"see({self.one_of(name, name, self.target()[0], self.value(self.shape))})"

    def launch(self):
        names = self.random.sample(list(self.arrays), min(len(self.arrays), self.one_of(1, 3)))
        return self.one_of("synchronize()", f"evaluate({', '.join(names)})")

    def export(self):
        """Each side sees the other's writes, and earlier results see neither's."""
        name, shape = self.variable()
        shared, (key, lengths) = self.one_of("e0", "e1"), self.box(shape)
        use = self.one_of(
            "",
            f"{shared} += 1\nsee(kept)",
            f"kept = {name} * 2\n{shared} += 1\nsee(kept)",
            f"{name}{key} = {self.draw.created(lengths)}\nsee({shared})",
        )
        return f"kept = {name} - 1\n{shared} = np.asarray({name})\n{use}"

    def use_export(self):
        if self.exports():
            name = self.one_of(*self.exports())
            return f"see({name})\n{name} += 1" + self.one_of("", f"\ndel {name}")

    def drop(self):
        name = self.name()
        return name in self.arrays and f"del {name}"

    def evict(self):
        """Perhaps with an array that only a pending value keeps alive."""
        orphan = f"kept = a0 - 1\nevaluate(kept)\n{self.name()} = kept * 2\ndel kept\n"
        return self.one_of("", orphan) + "evict()"


def is_exact(array):
    limit = LARGEST.get(array.dtype.name)
    return limit is None or bool(np.all(np.abs(array) <= limit))
