"""Makes the driver pose as a consumer's card, which runs nothing but says how long it would take.

The times owe nothing to Grilly's estimates. A test states the flops of an operation, and they are
shared out over the workgroups that the driver is given.
"""

import re
import time
from collections import defaultdict
from typing import NamedTuple

import fake_driver
from fake_driver import u32, u64

import grilly
from grilly._compiler import compiler, shader
from grilly._runtime._jit import _tracing

FLOPS = {"float32": 12.8e12, "float64": 0.2e12}
BYTES_PER_SECOND = 300e9
_STUB = """#version 460
layout(constant_id = 0) const uint NUMBER = 0;
void main() {}
"""


class Dispatch(NamedTuple):
    path: str
    first: int
    count: int


class SlowCard:
    def __init__(self):
        self.paths, self.pipelines = [], {}  # by the number in each stub, and by handle
        self.commands, self.bound, self.first = defaultdict(list), {}, {}  # by command buffer
        self.submissions = []
        # What the card really waits for, since Grilly times it: seconds of a Dispatch, by path.
        self.delays = {}
        # To `jit`, the handlers below would pass for a part of the function that it records.
        _tracing._Tracer.__call__ = lambda *_: None
        shader.compile_pipeline = self.compile_stub
        fake_driver.intercept(
            {
                "vkCreateComputePipelines": self.create,
                "vkBeginCommandBuffer": self.begin,
                "vkCmdBindPipeline": self.bind,
                "vkCmdPushConstants": self.push,
                "vkCmdDispatch": self.dispatch,
                "vkCmdCopyBuffer": self.copy,
                "vkCmdExecuteCommands": self.execute,
                "vkQueueSubmit": self.submit,
            }
        )

    def compile_stub(self, device, path, source, constants, workgroup_size):
        macros = dict(re.findall(r"#define (\w+) (\w+)\n", source))
        if path == "common/probe_memory.comp":
            moved = 2 * 16 * workgroup_size * int(macros["RUNS"])
            self.delays[path] = lambda dispatch: dispatch.count * moved / BYTES_PER_SECOND
        if path == "common/probe_rate.comp":
            dtype = "float64" if macros["T"] == "double" else "float32"
            flops = 2 * workgroup_size * int(macros["STEPS"]) * int(macros["CHAINS"])
            path = f"probe of {dtype}"
            self.delays[path] = lambda dispatch: dispatch.count * flops / FLOPS[dtype]
        self.paths.append(path)
        return compiler.compile_pipeline(
            device, path, _STUB, {0: len(self.paths) - 1}, workgroup_size
        )

    def create(self, real, *arguments):
        result = real(*arguments)
        specialization = u64(arguments[3] + 64).value
        number = u32(u64(specialization + 24).value).value
        self.pipelines[u64(arguments[5]).value] = self.paths[number]
        return result

    def begin(self, real, *arguments):
        self.commands[arguments[0]] = []
        return real(*arguments)

    def bind(self, _, commands, bind_point, pipeline, *rest):
        self.bound[commands] = self.pipelines[pipeline]
        return 0

    def push(self, _, commands, layout, stages, offset, size, values, *rest):
        if offset % 2**32 == 0:
            self.first[commands] = u64(values).value
        return 0

    def dispatch(self, _, commands, count, *rest):
        own = Dispatch(self.bound[commands], self.first[commands], count % 2**32)
        self.commands[commands].append(own)
        return 0

    def copy(self, _, commands, source, target, count, regions, *rest):
        self.commands[commands].append(Dispatch("copy", 0, u64(regions + 16).value))
        self.delays["copy"] = lambda copy: 2 * copy.count / BYTES_PER_SECOND
        return 0

    def execute(self, real, *arguments):
        self.commands[arguments[0]] += self.commands[u64(arguments[2]).value]
        return real(*arguments)

    def submit(self, real, *arguments):
        batch = list(self.commands[u64(u64(arguments[2] + 48).value).value])
        self.submissions.append(batch)
        time.sleep(self.delay_of(batch))
        return real(*arguments)

    def delay_of(self, batch):
        return sum(self.delays[one.path](one) for one in batch if one.path in self.delays)

    def run(self, function):
        """The submissions of a call, each a list of Dispatch."""
        grilly.synchronize()
        self.submissions = []
        result = function()
        grilly.synchronize()
        del result
        return self.submissions

    def seconds(self, function, flops, *paths):
        """Of each submission, if the kernels of these paths do that many flops of float64."""
        counts = [
            sum(one.count for one in batch if one.path.startswith(paths))
            for batch in self.run(function)
        ]
        total = sum(counts)
        return [flops / FLOPS["float64"] * count / total for count in counts]
