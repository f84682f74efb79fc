"""The exception for a valid model that cannot be run."""

from collections.abc import Iterable

from grilly_nn._runtime._naming import public


@public("grilly_nn.onnx")
class UnsupportedModelError(NotImplementedError):
    """A model needs operators, opsets, attributes or types that are missing: its `problems`."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n  ".join(["onnx.load: the model needs what is not supported:", *self.problems])
